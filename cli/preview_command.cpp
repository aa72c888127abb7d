// preview: a kubelet configuration, on one node or on each of a pool.
#include <atomic>
#include <thread>

#include "analysis/analyze.h"
#include "analysis/restart/preview.h"
#include "base/file.h"
#include "cli/progress.h"
#include "cli/remote_agent.h"
#include "cli/render.h"
#include "kubelet/config_change.h"
#include "model/selectors.h"

namespace headroom {
namespace {

using Kind = ConfigChange::Kind;

v1::NodePreview unknown_node(const std::string& name, const std::string& why) {
  v1::NodePreview preview;
  preview.set_name(name);
  preview.set_verdict(v1::NodePreview::UNKNOWN);
  preview.add_unknown(why);
  return preview;
}

v1::NodePreview preview_node(const ConfigChange& config, const v1::Snapshot& snapshot) {
  const Analysis before(snapshot);
  const std::string& name = snapshot.node_name();
  const auto no_settings = before.node.gap_of(Source::kKubelet);
  if (no_settings && config.kind == Kind::kDropIn)
    return unknown_node(name, fmt::format("what the drop-in would be merged into ({})", no_settings->text()));
  const auto next = config.apply_to(snapshot);
  KubeletChange change{next ? Result(next->config()) : next.error(), std::nullopt, config.is_openshifts()};
  if (config.kind == Kind::kProfile) {
    if (const auto gap = before.node.gap_of(Source::kTopology))
      return unknown_node(name, fmt::format("the machine that the profile would shape ({})", gap->text()));
    const auto topology = config.apply_to(snapshot.topology());
    if (topology) change.topology = *topology;
    if (!topology) change.config = topology.error();
  }
  v1::NodePreview preview = preview_restart(before.node, before.report, change);
  const StringMap& sources = snapshot.kubelet().value_sources();
  if (!config.is_openshifts() &&
      (no_settings || snapshot.kubelet().flags_hidden() || lookup(sources, "maxPods") == "configz"))
    preview.add_not_checked("the kubelet's flags and drop-ins, which would win over this file: they were not read");
  if (config.replaces_drop_in_of(snapshot.kubelet()))
    preview.add_not_checked("settings that this file drops from the node's drop-in of the same name: they are kept");
  return preview;
}

// A few at a time, each on a connection of its own.
std::vector<v1::NodePreview> preview_agents(const ConfigChange& config, const ClusterSource& source,
                                            const std::vector<const ClusterNode*>& nodes,
                                            const std::shared_ptr<Credentials>& credentials) {
  constexpr int kAtOnce = 4;
  std::vector<v1::NodePreview> previews(nodes.size());
  std::atomic<std::size_t> taken = 0;
  const auto work = [&](Progress* progress) {
    ApiClient client(credentials);
    for (std::size_t i = taken++; i < nodes.size(); i = taken++) {
      if (progress != nullptr) progress->show(fmt::format("Asking node {} of {}", i + 1, nodes.size()));
      const auto snapshot = RemoteAgent(&client, source.report_of(*nodes[i])).snapshot();
      previews[i] = snapshot ? preview_node(config, *snapshot) : unknown_node("", snapshot.error().message);
      previews[i].set_name(nodes[i]->name);
    }
  };
  Progress progress;
  std::vector<std::jthread> others;
  for (int each = 1; each < kAtOnce; ++each) others.emplace_back(work, nullptr);
  work(&progress);
  others.clear();
  return previews;
}

Status preview_cluster(const Options& options, const ConfigChange& config, v1::Preview& answer) {
  auto selector = parse_selector(options.selector);
  if (!selector) return selector.error();
  if (options.selector.empty() && options.nodes.empty()) {
    if (config.kind == Kind::kKubeletConfig) return failure("choose the nodes of its pool, with --selector");
    *selector->mutable_match_labels() = config.node_selector;
  }
  ClusterSource source(options);
  HEADROOM_TRY(source.read(
      {.reach = options.objects.empty() ? Reach::kNodes : Reach::kPlacement, .node_labels = options.selector}));
  const auto nodes = source.chosen_nodes(*selector);
  if (!nodes) return nodes.error();
  answer.mutable_unknown()->Add(source.cluster.unreadable.begin(), source.cluster.unreadable.end());
  if (source.cluster.unlisted.contains("nodes")) answer.add_unknown(source.cluster.unread("nodes"));
  answer.mutable_not_checked()->Add(source.cluster.notes.begin(), source.cluster.notes.end());
  if (options.objects.empty()) {
    for (v1::NodePreview& each : preview_agents(config, source, *nodes, source.credentials()))
      *answer.add_nodes() = std::move(each);
    return {};
  }
  Progress progress;
  for (const ClusterNode* cluster_node : *nodes) {
    progress.show(fmt::format("Node {} of {}", answer.nodes_size() + 1, nodes->size()));
    *answer.add_nodes() = preview_node(config, source.snapshot_of(*cluster_node));
  }
  return {};
}

Exit print_preview(const Options& options, const ConfigChange& config, v1::Preview answer) {
  constexpr Spellings<Kind, 4> kTakenAs{
      {"It is taken as a whole file, which replaces the node's. Flags and drop-ins stay on top. See --drop-in.",
       "It is taken as a drop-in. Flags, and drop-ins with later names, stay on top. See --replace.",
       "A KubeletConfig replaces the pool's settings. Each node is drained and rebooted, and loses its checkpoints.",
       "A PerformanceProfile replaces the pool's settings. Each node is drained and rebooted, and loses its "
       "checkpoints. CPUs that are offline stay so, and so do its huge pages if the profile names none."}};
  answer.add_assumptions(kTakenAs[config.kind]);
  if (!config.other_fields.empty())
    answer.add_not_checked("settings that Headroom does not read: " + join_some(config.other_fields, 10));
  std::stable_sort(answer.mutable_nodes()->pointer_begin(), answer.mutable_nodes()->pointer_end(),
                   [](const auto* left, const auto* right) { return left->verdict() > right->verdict(); });
  answer.set_verdict(answer.nodes().empty() ? v1::NodePreview::UNKNOWN : answer.nodes(0).verdict());
  if (answer.verdict() == v1::NodePreview::SAFE && !answer.unknown().empty())
    answer.set_verdict(v1::NodePreview::UNKNOWN);
  const Exit status = answer.verdict() == v1::NodePreview::SAFE     ? Exit::kWell
                      : answer.verdict() == v1::NodePreview::BREAKS ? Exit::kFound
                                                                    : Exit::kUnknown;
  return print_answer(
      options, answer, [&](Page& page) { render_preview(answer, page); }, status);
}

}  // namespace

Exit run_preview(const Options& options) {
  const auto text = read_user_file(options.file);
  if (!text) return complain(Exit::kBadInput, text.error());
  const auto config =
      ConfigChange::parse({printable(options.file), *text},
                          options.drop_in || options.replace ? std::optional(options.drop_in) : std::nullopt);
  if (!config) return complain(Exit::kBadInput, config.error().within(options.file));
  v1::Preview answer;
  if (!options.from.empty() || !options.agent.empty() || !options.host_root.empty()) {
    return with_snapshot(options, [&](const v1::Snapshot& snapshot) {
      *answer.add_nodes() = preview_node(*config, snapshot);
      return print_preview(options, *config, answer);
    });
  }
  const Status previewed = preview_cluster(options, *config, answer);
  return previewed ? print_preview(options, *config, answer) : complain(Exit::kBadInput, previewed.error());
}

}  // namespace headroom

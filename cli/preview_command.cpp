// preview: a kubelet configuration, on one node or on each of a pool.
#include "analysis/analyze.h"
#include "analysis/restart/preview.h"
#include "base/file.h"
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
    return unknown_node(name,
                        fmt::format("what the drop-in would be merged into, without {}", no_settings->in_words()));
  const auto next = config.apply_to(snapshot);
  KubeletChange change{next ? Result(next->config()) : next.error(), std::nullopt, config.is_openshifts(),
                       next ? config.caveats_on(snapshot) : Caveats()};
  if (config.kind == Kind::kProfile) {
    if (const auto gap = before.node.gap_of(Source::kTopology))
      return unknown_node(name, fmt::format("the machine that the profile would shape, without {}", gap->in_words()));
    const auto topology = config.apply_to(snapshot.topology());
    if (topology) change.topology = *topology;
    if (!topology) change.config = topology.error();
  }
  return preview_restart(before.node, before.report, change);
}

Status preview_cluster(const Options& options, const ConfigChange& config, v1::Preview& answer) {
  auto selector = parse_selector(options.selector);
  if (!selector) return selector.error();
  if (options.selector.empty() && options.nodes.empty()) {
    if (config.kind == Kind::kKubeletConfig) return failure("choose the nodes of its pool, with --selector");
    *selector->mutable_match_labels() = config.node_selector;
  }
  ClusterSource source(options);
  HEADROOM_TRY(source.read({.node_labels = options.selector}));
  const auto nodes = source.chosen_nodes(*selector);
  if (!nodes) return nodes.error();
  answer.mutable_unknown()->Add(source.cluster.unreadable.begin(), source.cluster.unreadable.end());
  if (source.cluster.unlisted.contains("nodes")) answer.add_unknown(source.cluster.lacks("nodes").text);
  answer.mutable_not_checked()->Add(source.cluster.notes.begin(), source.cluster.notes.end());
  HEADROOM_TRY(source.read_pods_for(*nodes));
  std::vector<v1::NodePreview> previews(nodes->size());
  source.ask_each(*nodes, [&](ApiClient* api, std::size_t index) {
    const ClusterNode& node = *(*nodes)[index];
    const auto snapshot = api == nullptr || source.is_judged_without_agent(node)
                              ? source.snapshot_of(node, api)
                              : RemoteAgent(api, source.report_of(node)).snapshot();
    previews[index] = snapshot ? preview_node(config, *snapshot) : unknown_node("", snapshot.error().message);
    previews[index].set_name(node.name);
  });
  for (v1::NodePreview& each : previews) *answer.add_nodes() = std::move(each);
  return {};
}

Exit print_preview(const Options& options, const ConfigChange& config, v1::Preview answer) {
  constexpr Spellings<Kind, 4> kTakenAs{
      {"It is taken as a whole file, which replaces the node's. Flags and drop-ins stay on top. See --drop-in.",
       "It is taken as a drop-in. Flags, and drop-ins with later names, stay on top. See --replace.",
       "A KubeletConfig replaces the pool's settings. Each node is drained and rebooted, and loses its checkpoints.",
       "A PerformanceProfile replaces the pool's settings. Each node is drained and rebooted, and loses its "
       "checkpoints. CPUs that are offline stay so, and so do its huge pages if the profile names none."}};
  answer.add_assumptions(config.wrapper.empty()
                             ? kTakenAs[config.kind]
                             : fmt::format("The kubelet's settings in this file of {} are taken as a drop-in, so a key "
                                           "that it no longer has keeps its value.",
                                           config.wrapper));
  std::stable_sort(answer.mutable_nodes()->pointer_begin(), answer.mutable_nodes()->pointer_end(),
                   [](const auto* left, const auto* right) { return left->verdict() > right->verdict(); });
  std::set<std::string> assumed;
  for (const v1::NodePreview& each : answer.nodes()) assumed.insert(each.assumed().begin(), each.assumed().end());
  answer.mutable_assumed()->Assign(assumed.begin(), assumed.end());
  const v1::NodePreview::Verdict worst = answer.nodes().empty() ? v1::NodePreview::UNKNOWN : answer.nodes(0).verdict();
  const Verdict verdict =
      conclude({worst == v1::NodePreview::BREAKS, worst == v1::NodePreview::UNKNOWN || !answer.unknown().empty()});
  answer.set_verdict(preview_verdict(verdict));
  return print_answer(
      options, answer, [&](Page& page) { render_preview(answer, page); }, status_of(verdict));
}

}  // namespace

Exit run_preview(const Options& options) {
  const auto text = read_user_file(options.file);
  if (!text) return complain(Exit::kBadInput, text.error());
  const auto config = ConfigChange::parse(
      {printable(options.file), *text},
      options.drop_in || options.replace ? std::optional(options.drop_in) : std::nullopt, options.part);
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

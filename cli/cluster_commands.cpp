// nodes, drain and where: the commands about a whole cluster.
#include "cli/cluster_source.h"
#include "cli/render.h"
#include "cluster/drain/drain.h"
#include "cluster/fleet.h"
#include "cluster/where.h"
#include "model/selectors.h"
#include "summary/annotation.h"

namespace headroom {
namespace {

Exit drain_status(v1::Drain::Verdict verdict) {
  return verdict == v1::Drain::COMPLETES ? Exit::kWell : verdict == v1::Drain::BLOCKED ? Exit::kFound : Exit::kUnknown;
}

}  // namespace

Exit run_nodes(const Options& options) {
  const auto selector = parse_selector(options.selector);
  if (!selector) return complain(Exit::kBadInput, selector.error());
  ClusterSource source(options);
  if (const Status read = source.read({.node_labels = options.selector}); !read)
    return complain(Exit::kBadInput, read.error());
  std::vector<const ClusterNode*> chosen;
  std::ranges::copy_if(source.cluster.nodes(), std::back_inserter(chosen),
                       [&](const ClusterNode* each) { return selects(*selector, each->node->labels()); });
  if (const Status read = source.read_pods_for(chosen); !read) return complain(Exit::kBadInput, read.error());
  std::vector<v1::Fleet::Node> nodes(chosen.size());
  source.ask_each(chosen, [&](ApiClient* api, std::size_t index) {
    v1::Fleet::Node& row = nodes[index] = source.report_of(*chosen[index]);
    if (row.agent() == v1::Fleet::Node::MISSING)
      *row.mutable_report() = summarize(Analysis(source.snapshot_of(*chosen[index], api)));
    add_pool(*chosen[index]->node, options.pool_label, row);
  });
  v1::Fleet fleet;
  if (source.cluster.unreadable.empty()) {
    fleet = total_fleet(std::move(nodes));
  } else {
    fleet.set_unknown(source.cluster.unreadable.front());
  }
  if (source.cluster.unlisted.contains("pods")) fleet.add_notes(source.cluster.unlisted.at("pods"));
  if (fleet.totals().missing_agents() > 0) fleet.add_notes(kWhatAnAgentAdds);
  fleet.mutable_notes()->Add(source.cluster.notes.begin(), source.cluster.notes.end());
  return print_answer(
      options, fleet, [&](Page& page) { render_fleet(fleet, options.all, page); }, status_of(verdict_of(fleet)));
}

Exit run_drain(const Options& options) {
  if (options.nodes.empty() && options.selector.empty() && !options.each)
    return complain(Exit::kBadInput, failure("name the NODE to drain, or give --selector or --each"));
  const auto pods = parse_selector(options.pod_selector);
  const auto selector = parse_selector(options.selector);
  if (!pods || !selector) return complain(Exit::kBadInput, pods ? selector.error() : pods.error());
  ClusterSource source(options);
  if (const Status read = source.read({Reach::kDrain}); !read) return complain(Exit::kBadInput, read.error());
  const auto nodes = source.chosen_nodes(*selector);
  if (!nodes) return complain(Exit::kBadInput, nodes.error());
  const DrainQuery query{*pods, options.nodes.empty() ? v1::LabelSelector() : *selector,
                         printable(options.pod_selector), options.disable_eviction, Seconds(options.skip_wait_seconds)};
  if (options.each) {
    const v1::Drains drains = check_each_drain(source.view(), *nodes, query);
    return print_answer(
        options, drains, [&](Page& page) { render_drains(drains, page); }, drain_status(drains.verdict()));
  }
  v1::Drain drain = check_drain(source.view(), *nodes, query);
  if (nodes->empty() && !options.nodes.empty()) drain.set_node(node_named(options.nodes.front()));
  return print_answer(
      options, drain, [&](Page& page) { render_drain(drain, page); }, drain_status(drain.verdict()));
}

Exit run_where(const Options& options) {
  const auto selector = parse_selector(options.selector);
  if (!selector) return complain(Exit::kBadInput, selector.error());
  const auto question = read_question(options);
  if (!question) return complain(Exit::kBadInput, question.error());
  // A VM is read again, with what the cluster knows of KubeVirt.
  auto manifest = read_manifest(question->text);
  if (!manifest && !manifest.error().absent) return complain(Exit::kBadInput, manifest.error().within(options.file));
  ClusterSource source(options);
  const Reach reach = manifest && !is_vm_launcher(*manifest->pod.object) ? Reach::kPlacement : Reach::kVms;
  const bool has_claims =
      reach == Reach::kVms || std::ranges::any_of(manifest->pod.spec().volumes(), [&](const v1::Volume& each) {
        return !claim_name_of(*manifest->pod.object, each).empty();
      });
  if (const Status read = source.read({.reach = reach, .with_volumes = has_claims}); !read)
    return complain(Exit::kBadInput, read.error());
  Cluster& cluster = source.cluster;
  manifest = read_manifest(question->text, {&cluster, printable(source.default_namespace()), !options.ns.empty()});
  if (!manifest) return complain(Exit::kBadInput, manifest.error().within(options.file));
  bring_along(*manifest, cluster);
  Caveats caveats;
  for (const std::string& caveat : manifest->caveats) caveats.aside(caveat);
  const UnplacedPod pod{*manifest->pod.object, Origin::kManifest, owner_of(*manifest), question->writes,
                        manifest->replicas.value_or(1)};
  v1::Where where = find_places(source.view(), pod, *selector, caveats).where;
  if (manifest->replicas) where.set_wanted_replicas(*manifest->replicas);
  if (where.replicas() > 0 && where.replicas() < std::min(where.wanted_replicas(), kMostReplicas))
    where.add_warnings(fmt::format("Only {} of its {} replicas fit.", where.replicas(), where.wanted_replicas()));
  return print_answer(
      options, where, [&](Page& page) { render_where(where, options.file, page); },
      status_of(verdict_on_replicas(where)));
}

}  // namespace headroom

// nodes, drain and where: the commands about a whole cluster.
#include "cli/cluster_source.h"
#include "cli/render.h"
#include "cluster/drain/drain.h"
#include "cluster/fleet.h"
#include "cluster/where.h"
#include "model/selectors.h"
#include "publish/annotation.h"

namespace headroom {
namespace {

// A file cannot show whether a kind was asked for and had no objects, or was forgotten.
void note_absent_kinds(const Cluster& cluster, v1::Drain& drain) {
  std::vector<std::string> absent;
  const auto unseen = [&](const char* resource) {
    return !cluster.has_read(resource) && !cluster.unlisted.contains(resource);
  };
  if (unseen("poddisruptionbudgets")) absent.emplace_back("poddisruptionbudgets");
  if (!cluster.vms.empty() && cluster.quotas.empty() && unseen("resourcequotas")) absent.emplace_back("resourcequotas");
  if (!cluster.vms.empty() && unseen("limitranges")) absent.emplace_back("limitranges");
  if (!absent.empty())
    drain.add_assumptions(
        fmt::format("The file has no {}, so the cluster is taken to have none.", join(absent, " or ")));
}

Exit fleet_status(const v1::Fleet& fleet) {
  bool unknown = fleet.has_unknown() || fleet.totals().stale_agents() > 0 ||
                 (fleet.totals().nodes() > 0 && fleet.totals().missing_agents() == fleet.totals().nodes());
  for (const v1::Fleet::Node& node : fleet.nodes()) {
    if (node.has_agent_evicted()) return Exit::kFound;
    if (!has_figures(node)) continue;
    if (worst_severity(node.report()) >= v1::Finding::WARNING) return Exit::kFound;
    unknown = unknown || !node.report().failed_sources().empty();
  }
  return unknown ? Exit::kUnknown : Exit::kWell;
}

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
  std::vector<v1::Fleet::Node> nodes;
  for (const ClusterNode* cluster_node : source.cluster.nodes()) {
    if (!selects(*selector, cluster_node->node->labels())) continue;
    v1::Fleet::Node& row = nodes.emplace_back(source.report_of(*cluster_node));
    if (source.is_bundle() && row.agent() == v1::Fleet::Node::MISSING)
      *row.mutable_report() = summarize(Analysis(source.snapshot_of(*cluster_node)));
    add_pool(*cluster_node->node, options.pool_label, row);
  }
  v1::Fleet fleet;
  if (source.cluster.unreadable.empty()) {
    fleet = total_fleet(std::move(nodes));
  } else {
    fleet.set_unknown(source.cluster.unreadable.front());
  }
  fleet.mutable_notes()->Add(source.cluster.notes.begin(), source.cluster.notes.end());
  return print_answer(
      options, fleet, [&](Page& page) { render_fleet(fleet, options.all, page); }, fleet_status(fleet));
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
    v1::Drains drains = check_each_drain(source.view(), *nodes, query);
    for (v1::Drain& drain : *drains.mutable_drains()) {
      if (!options.objects.empty()) note_absent_kinds(source.cluster, drain);
    }
    return print_answer(
        options, drains, [&](Page& page) { render_drains(drains, page); }, drain_status(drains.verdict()));
  }
  v1::Drain drain = check_drain(source.view(), *nodes, query);
  if (nodes->empty() && !options.nodes.empty()) drain.set_node(node_named(options.nodes.front()));
  if (!options.objects.empty()) note_absent_kinds(source.cluster, drain);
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
  if (const Status read = source.read({reach}); !read) return complain(Exit::kBadInput, read.error());
  Cluster& cluster = source.cluster;
  manifest = read_manifest(question->text, {&cluster, printable(source.default_namespace()), !options.space.empty()});
  if (!manifest) return complain(Exit::kBadInput, manifest.error().within(options.file));
  bring_along(*manifest, cluster);
  v1::Where where = find_places(source.view(), manifest->pod, Origin::kManifest, question->writes, *selector).where;
  for (const std::string& caveat : manifest->caveats) where.add_not_checked(caveat);
  if (manifest->replicas) where.set_wanted_replicas(*manifest->replicas);
  if (where.replicas() > 0 && where.replicas() < std::min(where.wanted_replicas(), kMostReplicas))
    where.add_warnings(fmt::format("Only {} of its {} replicas fit.", where.replicas(), where.wanted_replicas()));
  return print_answer(
      options, where, [&](Page& page) { render_where(where, page); }, status_of(where.verdict()));
}

}  // namespace headroom

#include "cluster/scheduler/filters.h"

#include "model/selectors.h"

namespace headroom {
namespace {

std::optional<Objection> filter_by_state(const Candidate& candidate, const ClusterNode& site) {
  const v1::Pod& pod = candidate.object();
  const v1::Node& node = site.object();
  if (site.in_maintenance) return Objection{"NodeMaintenance", "under a NodeMaintenance", "End the maintenance."};
  if (node.spec().unschedulable() && !tolerates_cordon(pod))
    return Objection{"NodeUnschedulable", "cordoned", "Uncordon the node."};
  const v1::Condition* ready = find_condition(node.status().conditions(), "Ready");
  if (ready != nullptr && ready->status() != "True") return Objection{"NodeNotReady", "not ready", "Repair the node."};
  if (is_vm_launcher(pod) && lookup(node.metadata().labels(), "kubevirt.io/schedulable") == "false")
    return Objection{"NodeAffinity", "that KubeVirt marks as not schedulable", "Repair its virt-handler."};
  if (!matches_node(pod, node)) {
    return Objection{"NodeAffinity",
                     is_vm_launcher(pod) ? "outside its nodeSelector, node affinity or CPU model"
                                         : "outside its nodeSelector or node affinity",
                     "Widen the selector, or label a node."};
  }
  if (const v1::Taint* taint = untolerated_taint(pod, node))
    return Objection{"TaintToleration", "with the taint " + taint->key(), "Tolerate the taint, or remove it."};
  if (!candidate.reaches_volumes_from(node))
    return Objection{"VolumeNodeAffinity", "from which its volume cannot be reached",
                     "Free a node where the volume lies."};
  return std::nullopt;
}

std::optional<Objection> filter_by_room(const PodDemand& demand, const NodeWithReport& host) {
  for (const HostPort& port : demand.ports) {
    if (std::ranges::any_of(host.capacity.ports, [&](const HostPort& taken) { return taken.conflicts_with(port); }))
      return Objection{"NodePorts", fmt::format("whose host port {} is taken", port.port), "Use another host port.",
                       Objection::Ground::kRoom};
  }
  const ResourceList& allocatable = host.site->node->allocatable;
  const ResourceList* requested = host.capacity.requested.get();
  for (const auto& [resource, request] : demand.requests) {
    // Every real Node has these two, so a file that leaves them out sets no limit.
    if (requested == nullptr || (!allocatable.has(resource) && (resource == kPods || resource == kEphemeralStorage)))
      continue;
    if (request.positive() && request > allocatable[resource] - (*requested)[resource])
      return Objection{"OutOf" + resource, "with too little " + resource, "Ask for less, or free a node.",
                       Objection::Ground::kRoom};
  }
  return std::nullopt;
}

}  // namespace

std::optional<Objection> filter_node(const Candidate& candidate, const NodeWithReport& host,
                                     const Neighbourhood& neighbours) {
  if (auto objection = filter_by_state(candidate, *host.site)) return objection;
  if (auto objection = filter_by_room(candidate.demand, host)) return objection;
  switch (neighbours.judge(*host.site)) {
    case Neighbourhood::Verdict::kAffinity:
      return Objection{"InterPodAffinity", "ruled out by pod affinity", "Start the pods that it must be beside.",
                       Objection::Ground::kNeighbours};
    case Neighbourhood::Verdict::kAntiAffinity:
      return Objection{"InterPodAffinity", "ruled out by pod anti-affinity",
                       "Add a node, or make the rule a preference.", Objection::Ground::kNeighbours};
    case Neighbourhood::Verdict::kSpread:
      return Objection{"PodTopologySpread", "ruled out by topology spread",
                       "Free a node in the emptiest domain, or raise maxSkew.", Objection::Ground::kNeighbours};
    default:
      return std::nullopt;
  }
}

}  // namespace headroom

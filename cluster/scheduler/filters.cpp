#include "cluster/scheduler/filters.h"

#include "kube/objects.h"
#include "model/selectors.h"

namespace headroom {
namespace {

using reason::Filtered;

std::optional<Filtered> filter_by_state(const Candidate& candidate, const ClusterNode& cluster_node,
                                        const ClusterView& view) {
  using enum Filtered::By;
  const v1::Pod& pod = candidate.object();
  const v1::Node& node = cluster_node.object();
  if (!pod.spec().node_name().empty() && pod.metadata().uid().empty() && pod.spec().node_name() != cluster_node.name)
    return Filtered{kNodeName};
  if (cluster_node.in_maintenance) return Filtered{kMaintenance};
  if (node.spec().unschedulable() && !tolerates_cordon(pod)) return Filtered{kCordon};
  const v1::Condition* ready = find_condition(node.status().conditions(), "Ready");
  if (ready != nullptr && ready->status() != "True") return Filtered{kNotReady};
  if (is_vm_launcher(pod) && lookup(node.metadata().labels(), "kubevirt.io/schedulable") == "false")
    return Filtered{kKubeVirt};
  if (!matches_node(pod, node)) return Filtered{is_vm_launcher(pod) ? kVmSelector : kSelector};
  if (const v1::Taint* taint = untolerated_taint(pod, node)) return Filtered{kTaint, taint->key()};
  for (const std::string& feature : candidate.features) {
    if (view.declares_features && std::ranges::count(node.status().declared_features(), feature) == 0)
      return Filtered{kFeature, feature};
  }
  if (!candidate.reaches_volumes_from(node)) return Filtered{kVolumeAffinity};
  return std::nullopt;
}

std::optional<Filtered> filter_by_requests(const Candidate& candidate, const NodeWithReport& host) {
  const ResourceList& allocatable = host.cluster_node->node->allocatable;
  const ResourceList* requested = host.capacity.requested.get();
  if (requested == nullptr) return std::nullopt;
  for (const auto& [resource, request] : candidate.demand.requests) {
    // Every real Node has these two, so a file that leaves them out sets no limit.
    if (!request.positive() || (!allocatable.has(resource) && (resource == kPods || resource == kEphemeralStorage)))
      continue;
    if (!allocatable[resource].positive() && candidate.demand.may_claim(resource)) continue;
    Quantity spare = allocatable[resource] - (*requested)[resource];
    if (request > spare) return Filtered{Filtered::By::kResource, resource};
    for (const NominatedPod& other : host.cluster_node->nominated) {
      if (other.priority >= priority_of(candidate.object()) && other.uid != candidate.object().metadata().uid())
        spare = spare - other.requests[resource];
    }
    if (request > spare) return Filtered{Filtered::By::kNominated, resource};
  }
  return std::nullopt;
}

std::optional<Filtered> filter_by_attachments(const Candidate& candidate, const NodeWithReport& host) {
  for (const auto& limit : host.cluster_node->attach_limits) {
    const auto is_new = [&](const auto& each) {
      return each.first == limit.first && (each.second.empty() || std::ranges::count(host.attachments, each) == 0);
    };
    const auto added = std::ranges::count_if(candidate.attachments, is_new);
    if (added > 0 && added + std::ranges::count(host.attachments, limit.first, &Attachment::first) > limit.second)
      return Filtered{Filtered::By::kAttachLimit, limit.first};
  }
  return std::nullopt;
}

}  // namespace

std::optional<Filtered> filter_node(const Candidate& candidate, const NodeWithReport& host, const ClusterView& view) {
  if (auto filtered = filter_by_state(candidate, *host.cluster_node, view)) return filtered;
  for (const HostPort& port : candidate.demand.ports) {
    if (std::ranges::any_of(host.capacity.ports, [&](const HostPort& taken) { return taken.conflicts_with(port); }))
      return Filtered{Filtered::By::kPorts, std::to_string(port.port)};
  }
  if (auto filtered = filter_by_requests(candidate, host)) return filtered;
  return filter_by_attachments(candidate, host);
}

std::string filter_key(const Candidate& candidate) {
  const v1::PodSpec& own = candidate.object().spec();
  v1::PodSpec spec;
  *spec.mutable_node_selector() = own.node_selector();
  *spec.mutable_tolerations() = own.tolerations();
  *spec.mutable_affinity()->mutable_node_affinity() = own.affinity().node_affinity();
  spec.set_priority(priority_of(candidate.object()));
  candidate.demand.requests.write(*spec.mutable_overhead());
  std::string key =
      fmt::format("{} {} {}", stable_bytes(spec), is_vm_launcher(candidate.object()), join(candidate.features));
  for (const HostPort& port : candidate.demand.ports)
    key += fmt::format(" {}:{}/{}", port.address, port.port, port.protocol);
  for (const auto* affinity : candidate.volume_affinities) key += stable_bytes(*affinity);
  for (const auto& [driver, volume] : candidate.attachments) key += fmt::format(" {} {}", driver, volume);
  return key;
}

}  // namespace headroom

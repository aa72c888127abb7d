#include "cluster/scheduler/filters.h"

#include "cluster/fixes/remedies.h"
#include "cluster/scheduler/witness.h"
#include "model/selectors.h"

namespace headroom {
namespace {

using Subjects = std::vector<std::string>;
using Scope = reason::FilterWords::Scope;

Subjects refusal_if(bool refused) { return refused ? Subjects{""} : Subjects(); }

Subjects by_name(const FilterInput& input, const NodeWithReport& node) {
  const std::string& wanted = input.pod.spec().node_name();
  return refusal_if(!wanted.empty() && wanted != node.name());
}

Subjects by_maintenance(const FilterInput& /*input*/, const NodeWithReport& node) {
  return refusal_if(node.cluster_node->in_maintenance);
}

Subjects by_cordon(const FilterInput& input, const NodeWithReport& node) {
  return refusal_if(node.object().spec().unschedulable() && !tolerates_cordon(input.pod));
}

Subjects by_readiness(const FilterInput& /*input*/, const NodeWithReport& node) {
  const v1::Condition* ready = find_condition(node.object().status().conditions(), "Ready");
  return refusal_if(ready != nullptr && is_adverse(*ready));
}

Subjects by_kubevirt(const FilterInput& input, const NodeWithReport& node) {
  return refusal_if(is_vm_launcher(input.pod) && lookup(node.parsed().labels(), "kubevirt.io/schedulable") == "false");
}

Subjects by_labels(const FilterInput& input, const NodeWithReport& node) {
  if (matches_node(input.pod, node.object())) return {};
  return {is_vm_launcher(input.pod) ? "nodeSelector, node affinity or CPU model" : "nodeSelector or node affinity"};
}

// A cordon's own taint is part of the cordon.
Subjects by_taints(const FilterInput& input, const NodeWithReport& node) {
  Subjects keys;
  for (const v1::Taint& taint : node.object().spec().taints()) {
    const bool of_cordon = taint.key() == kCordonTaint && node.object().spec().unschedulable();
    if (!of_cordon && keeps_away(taint, input.pod) && std::ranges::count(keys, taint.key()) == 0)
      keys.push_back(taint.key());
  }
  return keys;
}

Subjects by_features(const FilterInput& input, const NodeWithReport& node) {
  Subjects lacking;
  for (const std::string& feature : input.features) {
    if (std::ranges::count(node.object().status().declared_features(), feature) == 0) lacking.push_back(feature);
  }
  return lacking;
}

Subjects by_volume_affinity(const FilterInput& input, const NodeWithReport& node) {
  return refusal_if(std::ranges::any_of(input.volume_affinities,
                                        [&](const auto& each) { return !selects_node(*each.second, node.object()); }));
}

Subjects by_volume_zone(const FilterInput& input, const NodeWithReport& node) {
  return refusal_if(std::ranges::any_of(input.volume_zones,
                                        [&](const auto& each) { return !selects_node(*each.second, node.object()); }));
}

Subjects by_ports(const FilterInput& input, const NodeWithReport& node) {
  Subjects taken;
  for (const HostPort& port : input.ports) {
    const auto is_kept = [&](const NominatedPod& other) {
      return other.holds_against(input.pod) && port.is_among(other.ports);
    };
    if (port.is_among(node.capacity.ports) || std::ranges::any_of(node.cluster_node->nominated, is_kept))
      taken.push_back(std::to_string(port.port));
  }
  return taken;
}

// The resources of which the pod asks for more than is left, once `kept` is set aside too.
Subjects lacking_resources(const FilterInput& input, const NodeWithReport& node, const ResourceList& kept) {
  const ResourceList& allocatable = node.parsed().allocatable;
  const ResourceList* requested = node.capacity.requested.get();
  Subjects lacking;
  for (const auto& [resource, request] : input.requests) {
    // Every real Node has these two, so a file that leaves them out sets no limit.
    const bool unlimited = (resource == kPods || resource == kEphemeralStorage) && !allocatable.has(resource);
    if (requested == nullptr || !request.positive() || unlimited) continue;
    const Quantity all = allocatable[resource];
    const bool claimed = !all.positive() && std::ranges::count(input.claimable, resource) > 0;
    if (!claimed && request > all - (*requested)[resource] - kept[resource]) lacking.push_back(resource);
  }
  return lacking;
}

Subjects by_requests(const FilterInput& input, const NodeWithReport& node) {
  return lacking_resources(input, node, {});
}

Subjects by_nominations(const FilterInput& input, const NodeWithReport& node) {
  ResourceList kept;
  for (const NominatedPod& other : node.cluster_node->nominated) {
    if (other.holds_against(input.pod)) kept.add(other.requests);
  }
  return kept.empty() || !by_requests(input, node).empty() ? Subjects() : lacking_resources(input, node, kept);
}

Subjects by_attach_limits(const FilterInput& input, const NodeWithReport& node) {
  Subjects full;
  for (const auto& limit : node.cluster_node->attach_limits) {
    const auto added = std::ranges::count_if(input.attachments, [&](const Attachment& each) {
      return each.first == limit.first && (each.second.empty() || !node.attachments.contains(each));
    });
    if (added > 0 && added + node.volumes_of(limit.first) > limit.second) full.push_back(limit.first);
  }
  return full;
}

// In the order in which they are tried.
const std::array kNodeFilters{
    Filter{{Scope::kIdentity, "NodeName", "other than its nodeName", "Remove spec.nodeName."},
           by_name,
           witness_of_name,
           remedies_for_name},
    Filter{{Scope::kState, "NodeMaintenance", "under a NodeMaintenance", "End the maintenance."}, by_maintenance},
    Filter{{Scope::kState, "NodeUnschedulable", "cordoned", "Uncordon the node.",
            "The node is cordoned: it has spec.unschedulable."},
           by_cordon,
           nullptr,
           remedies_for_cordon},
    Filter{{Scope::kState, "NodeNotReady", "not ready", "Repair the node."}, by_readiness, witness_of_readiness},
    Filter{{Scope::kIdentity, "NodeAffinity", "that KubeVirt marks as not schedulable", "Repair its virt-handler."},
           by_kubevirt},
    Filter{
        {Scope::kIdentity, "NodeAffinity", "outside its {0}", "Use a node with those labels, or stop asking for them."},
        by_labels,
        witness_of_labels,
        remedies_for_labels},
    Filter{{Scope::kIdentity, "TaintToleration", "with the taint {0}", "Tolerate the taint {0}, or remove it."},
           by_taints,
           witness_of_taint,
           remedies_for_taint},
    Filter{{Scope::kState, "NodeDeclaredFeatures", "without the feature {0}", "Upgrade the node's kubelet."},
           by_features},
    Filter{{Scope::kVolume, "VolumeNodeAffinity", "from which its volume cannot be reached",
            "Add or free a node where the volume lies."},
           by_volume_affinity,
           witness_of_volume},
    Filter{{Scope::kVolume, "VolumeZone", "outside the zone of its volume", "Free a node in the volume's zone."},
           by_volume_zone,
           witness_of_volume},
    Filter{{Scope::kLoad, "NodePorts", "whose host port {0} is taken", "Use another host port."},
           by_ports,
           witness_of_port,
           remedies_for_port},
    Filter{{Scope::kLoad, "OutOf{0}", "with too little {0}", "Free some {0} on a node, or add a node."},
           by_requests,
           witness_of_shortage,
           remedies_for_shortage},
    Filter{{Scope::kLoad, "OutOf{0}", "whose {0} is kept for a nominated pod",
            "Wait until that pod is bound, or raise this one's priority."},
           by_nominations,
           witness_of_nomination},
    Filter{{Scope::kLoad, "NodeVolumeLimits", "that can attach no more volumes of {0}",
            "Move a pod with such a volume, or add a node."},
           by_attach_limits,
           witness_of_attach_limit,
           remedies_for_attach_limit},
};

}  // namespace

const Filter kLimitRangeFilter{{Scope::kCreation, "LimitRange", "that it never reaches, since a LimitRange refuses it",
                                "Keep within the LimitRange {0}.", "The LimitRange {0} refuses it: it has {1}."},
                               nullptr,
                               nullptr,
                               remedies_for_limit_range};
const Filter kRuntimeClassFilter{{Scope::kCreation, "RuntimeClass",
                                  "that it never reaches, since there is no RuntimeClass {0}",
                                  "Correct runtimeClassName, or create it.", "There is no RuntimeClass {0}."}};
const Filter kMissingClaimFilter{{Scope::kPod, "VolumeBinding", "that it never reaches, since there is no claim {0}",
                                  "Create the PersistentVolumeClaim {0}, or correct claimName.",
                                  "There is no PersistentVolumeClaim {0}."}};
const Filter kUnboundClaimFilter{
    {Scope::kPod, "VolumeBinding", "that it never reaches, since its claim {0} is not bound",
     "See the claim's Events for why it has no volume.", "The claim {0} must be bound before the pod is scheduled."}};
const Filter kClaimInUseFilter{
    {Scope::kPod, "VolumeRestrictions", "that it never reaches, since another pod has its ReadWriteOncePod claim {0}",
     "Stop the other pod first, or use another claim.", "The pod {1} has the ReadWriteOncePod claim {0}."}};
const Filter kSpreadFilter{{Scope::kNeighbours, "PodTopologySpread", "ruled out by topology spread over {0}",
                            "Free a node in the emptiest domain, or raise maxSkew."},
                           nullptr,
                           witness_of_spread,
                           remedies_for_spread};
const Filter kPodAffinityFilter{
    {Scope::kNeighbours, "InterPodAffinity", "ruled out by pod affinity", "Start the pods that it must be beside."},
    nullptr,
    witness_of_affinity,
    remedies_for_affinity};
const Filter kPodAntiAffinityFilter{{Scope::kNeighbours, "InterPodAffinity", "ruled out by pod anti-affinity over {0}",
                                     "Add a node, or make the rule a preference."},
                                    nullptr,
                                    witness_of_anti_affinity,
                                    remedies_for_anti_affinity};

std::optional<reason::Filtered> first_refusal(const FilterInput& pod, const NodeWithReport& node) {
  for (const Filter& filter : kNodeFilters) {
    if (Subjects subjects = filter.refuses(pod, node); !subjects.empty())
      return reason::Filtered{&filter, std::move(subjects.front())};
  }
  return std::nullopt;
}

std::vector<reason::Filtered> all_refusals(const FilterInput& pod, const NodeWithReport& node) {
  std::vector<reason::Filtered> refusals;
  for (const Filter& filter : kNodeFilters) {
    for (std::string& subject : filter.refuses(pod, node)) refusals.push_back({&filter, std::move(subject)});
  }
  return refusals;
}

}  // namespace headroom

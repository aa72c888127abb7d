// The kubelet's own arithmetic: capacity, reservations and allocatable.
#pragma once

#include "analysis/node_state.h"

namespace headroom {

// The CPUs that this policy keeps from exclusive use.
CpuSet reserved_cpus(const Machine& machine, const KubeletPolicy& policy);
// The running kubelet's reserved CPUs, from whichever sources can tell.
Known<CpuSet> reserved_cpus(const NodeState& node);

ResourceList node_capacity(const NodeState& node);
// Both reservations and the hard thresholds.
ResourceList withheld(const ResourceList& capacity, const KubeletPolicy& policy);

// The Node's figure where it has one, since the scheduler goes by that; otherwise what the kubelet would work out.
// A resource that cannot be known is missing. Where the two differ, `notes` says so.
ResourceList node_allocatable(const NodeState& node, std::vector<std::string>& notes);

// What these settings give, for each resource of which the Node advertises another amount.
ResourceList allocatable_disagreements(const NodeState& node, const KubeletPolicy& policy);

}  // namespace headroom

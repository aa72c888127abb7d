// The kubelet's own arithmetic: capacity, reservations and allocatable.
#pragma once

#include <string>
#include <vector>

#include "analysis/admission/cpu_policy.h"
#include "analysis/admission/machine.h"
#include "model/resources.h"

namespace headroom {

// The CPUs that this configuration keeps from exclusive use.
CpuSet reserved_cpus(const Machine& machine, const v1::KubeletConfiguration& config, const CpuPolicy& policy);

// The Node's figure where it has one, since the scheduler goes by that; otherwise what the kubelet would work out.
// A resource that cannot be known is missing. Where the two differ, `notes` says so.
ResourceList node_allocatable(const v1::Snapshot& snapshot, std::vector<std::string>& notes);

}  // namespace headroom

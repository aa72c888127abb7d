// The Topology Manager's choice of NUMA nodes, for CPUs alone.
#pragma once

#include <optional>

#include "analysis/admission/cpu_policy.h"
#include "analysis/admission/machine.h"

namespace headroom {

// The CPUs of the nodes that win for `count` CPUs, or nothing if the policy refuses. A hint must hold all of
// `reusable`. Takes time quadratic in the nodes, where the kubelet tries every subset.
std::optional<CpuSet> align_to_numa(const Machine& machine, const CpuPolicy& policy, const CpuSet& free,
                                    const CpuSet& reusable, int count);

// The largest count that `align_to_numa` accepts, from `most` down by `step`.
int largest_aligned(const Machine& machine, const CpuPolicy& policy, const CpuSet& free, int most, int step);

}  // namespace headroom

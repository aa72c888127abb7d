// Which CPUs the static policy takes.
#pragma once

#include <optional>

#include "model/kubelet_policy.h"
#include "model/machine.h"

namespace headroom {

// distribute-cpus-across-numa weighs every combination of NUMA nodes. Past this many, Headroom packs instead.
inline constexpr std::size_t kMostNumaNodesToSpread = 8;

// Nothing if `available` has fewer than `count`.
std::optional<CpuSet> pick_cpus(const Machine& machine, const AdmissionPolicy& policy, const CpuSet& available,
                                int count, bool aligns_odd_requests = true);

}  // namespace headroom

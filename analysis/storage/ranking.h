// The order in which the kubelet evicts.
#pragma once

#include "analysis/storage/signals.h"

namespace headroom {

// A pod's working set or its number of tasks, for a memory or the PID signal.
std::optional<std::int64_t> gauge_use(const PodState& pod, std::string_view signal);

// First to last, without critical pods. The kubelet leaves full ties to chance; here they go by name.
std::vector<std::string> eviction_order(const NodeState& node, const SignalState& signal);

}  // namespace headroom

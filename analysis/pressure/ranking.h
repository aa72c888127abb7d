// The order in which the kubelet evicts.
#pragma once

#include "analysis/pressure/signals.h"

namespace headroom {

// A pod's working set or its number of tasks, for a memory or the PID signal.
std::optional<std::int64_t> gauge_use(const PodState& pod, Signal signal);

// First to last, without critical pods. The kubelet leaves full ties to chance; here they go by name. Empty unless
// every pod's figures are known: one that is missing could belong anywhere.
std::vector<std::string> eviction_order(const NodeState& node, const SignalState& signal);

// The disk signal that is nearest its threshold. Null if there is none, or if one of them could not be read.
const SignalState* tightest_disk_signal(const NodeState& node, const std::vector<SignalState>& signals);

}  // namespace headroom

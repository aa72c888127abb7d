// The order in which the kubelet evicts.
#pragma once

#include "analysis/pressure/signals.h"

namespace headroom {

struct EvictionOrder {
  std::vector<std::string> pods;
  bool first_certain = false;
};

// First to last, without critical pods. The kubelet leaves full ties to chance; here they go by name. Empty unless
// every pod's figures are known: one that is missing could belong anywhere.
EvictionOrder eviction_order(const NodeState& node, const SignalState& signal);

// The disk signal that is nearest its threshold. Null if there is none, or if one of them could not be read.
const SignalState* tightest_disk_signal(const NodeState& node, const std::vector<SignalState>& signals);

}  // namespace headroom

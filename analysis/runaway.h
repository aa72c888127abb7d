// Controllers whose pods the kubelet keeps rejecting.
#pragma once

#include "analysis/forecast/history.h"
#include "analysis/node_state.h"

namespace headroom {

inline constexpr Seconds kRunawayWindow = 10min;

struct Runaway {
  std::string controller;  // "ReplicaSet default/web"
  const v1::Pod* newest = nullptr;
  int rejections = 0;
};

std::vector<Runaway> find_runaways(const NodeState& node, HistoryTracker& tracker);

}  // namespace headroom

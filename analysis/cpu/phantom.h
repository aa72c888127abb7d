// Pods that run on the reserved CPUs, yet are charged against the others.
#pragma once

#include "analysis/forecast/history.h"
#include "analysis/node_state.h"

namespace headroom {

inline constexpr std::string_view kPhantomCpuRequest = "PhantomCpuRequest";

struct Phantom {
  const PodState* pod = nullptr;
  bool settled = false;  // only then does it correct the figures
};

struct Phantoms {
  std::vector<Phantom> found;
  std::optional<Gap> gap;  // there may be more
  bool unsettled = false;  // a container is not placed yet, as happens while it starts
};

Phantoms find_phantoms(const NodeState& node, HistoryTracker& tracker);

}  // namespace headroom

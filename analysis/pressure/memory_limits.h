// Containers and pods that the kernel will kill in their own cgroup.
#pragma once

#include "analysis/forecast/owners.h"

namespace headroom {

struct MemoryLimit {
  double fullness() const { return static_cast<double>(unreclaimable) / static_cast<double>(limit); }
  bool is_reached() const { return fullness() >= 0.99; }

  const PodState* pod = nullptr;
  std::string container;  // empty for the pod's own limit
  std::int64_t limit = 0;
  std::int64_t unreclaimable = 0;
  std::int64_t swap = 0;  // the part of the limit that is swap
  OwnOutlook outlook;
};

// The limits that are within 1% of being met, or will be met within the horizon. Fullest first.
std::vector<MemoryLimit> forecast_memory_limits(const NodeState& node, Owners& owners);

}  // namespace headroom

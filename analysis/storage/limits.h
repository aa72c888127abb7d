// emptyDir, pod and container storage limits.
#pragma once

#include "analysis/forecast/history.h"
#include "analysis/node_state.h"

namespace headroom {

using StorageLimit = v1::StorageReport::Limit;

// By pod.
std::vector<StorageLimit> forecast_limits(const NodeState& node, HistoryTracker& tracker);

}  // namespace headroom

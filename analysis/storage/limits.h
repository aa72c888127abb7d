// emptyDir, pod and container storage limits.
#pragma once

#include "analysis/forecast/recall.h"
#include "analysis/node_state.h"

namespace headroom {

using StorageLimit = v1::StorageReport::Limit;

// By pod.
std::vector<StorageLimit> foresee_limits(const NodeState& node, Recall& recall);

}  // namespace headroom

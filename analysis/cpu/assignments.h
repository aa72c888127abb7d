// Which pods hold which CPUs, and what that leaves.
#pragma once

#include "analysis/node_state.h"

namespace headroom {

// Fills in what each pod and the node hold. For NodeState's constructor.
Known<CpuPool> join_assignments(NodeState& node);

}  // namespace headroom

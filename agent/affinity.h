// Keeps the agent off the CPUs that others depend on.
#pragma once

#include "analysis/node_state.h"

namespace headroom {

// Neither isolated nor assigned, and for a system service only the reserved CPUs where there are any. Within that,
// `started_on` is kept to if possible: someone may have chosen it. Empty if the machine is unknown. Pure.
CpuSet harmless_cpus(const NodeState& node, bool system_service, const CpuSet& started_on);

CpuSet own_affinity();
// Threads that start later inherit it.
void move_all_threads(const CpuSet& cpus);

}  // namespace headroom

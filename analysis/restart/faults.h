// The checks that a starting kubelet makes.
#pragma once

#include "analysis/node_state.h"

namespace headroom {

inline constexpr const char* kCpuCheckpointFile = "cpu_manager_state";
inline constexpr const char* kMemoryCheckpointFile = "memory_manager_state";

struct StartFault {
  const char* cause;
  std::string text;
  std::string fix;
  const char* checkpoint = nullptr;  // the file whose removal clears it
};

// With the configuration that is on disk now. In the order in which the kubelet would meet them.
std::vector<StartFault> start_faults(const NodeState& node);

}  // namespace headroom

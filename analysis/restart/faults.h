// The checks that a starting kubelet makes.
#pragma once

#include "analysis/node_state.h"

namespace headroom {

struct StartFault {
  const char* cause;
  std::string text;
  std::string fix;
};

// With the configuration that is on disk now. In the order in which the kubelet would meet them.
std::vector<StartFault> start_faults(const NodeState& node);

}  // namespace headroom

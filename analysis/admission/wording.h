// An admission's reasons, in words.
#pragma once

#include "analysis/admission/admit.h"

namespace headroom {

struct Explanation {
  std::string message;
  std::string fix;  // empty where there is nothing to change in the pod or on the node
};

Explanation explain_reason(const Reason& reason, const NodeCapacity& node, const PodDemand& demand);

// With no figure and no name of a node, so that equal reasons can be counted together. Follows "N nodes".
std::string brief_reason(const Reason& reason);

}  // namespace headroom

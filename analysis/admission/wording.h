// An admission's reasons, in words.
#pragma once

#include "analysis/admission/admit.h"

namespace headroom {

struct Explanation {
  std::string message;
  std::string fix;  // empty where there is nothing to change in the pod or on the node
};

Explanation explain_reason(const Reason& reason, const NodeCapacity& node, const PodDemand& demand);
// Only where phantom requests are all that keeps the pod from the node.
std::optional<std::string> phantom_advice(const NodeCapacity& node, const PodDemand& demand);

// With no figure and no name of a node, so that equal reasons can be counted together.
struct ReasonText {
  // Follows "N nodes".
  std::string with_advice() const { return advice.empty() ? brief : brief + ": " + advice; }

  std::string code;  // for a refusal, the kubelet's own, or the name of the scheduler's filter
  std::string brief;
  std::string advice;
};

ReasonText text_of(const Reason& reason);
Explanation explain_filter(const reason::Filtered& why);

}  // namespace headroom

// What the findings about a pod's own limits share.
#pragma once

#include "analysis/findings/rule.h"

namespace headroom {

// For a pod that is only heading for its limit. Many programs grow straight towards theirs as they start, and then
// stop.
void weigh_heading(const NodeState& node, const PodState& pod, const OwnOutlook& outlook, Finding& finding);

// A pod gets one finding for all its limits: the first of the worst.
void keep_worst(Finding finding, Findings& all);

}  // namespace headroom

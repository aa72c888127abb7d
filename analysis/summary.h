// The few figures that an agent publishes on its Node.
#pragma once

#include "analysis/node_state.h"
#include "headroom/v1/fleet.pb.h"

namespace headroom {

v1::NodeSummary summarize(const NodeState& node, const v1::Report& report);

// Whether `now` is worth a write. Disk figures and instants drift all the time, so they count only when they move much.
bool differs_much(const v1::NodeSummary& published, const v1::NodeSummary& now, double now_seconds);

}  // namespace headroom

// The fleet, from what the agents published on their Nodes.
#pragma once

#include <vector>

#include "headroom/v1/fleet.pb.h"

namespace headroom {

// Sorts the nodes, worst first, and adds them up.
v1::Fleet total_fleet(std::vector<v1::Fleet::Node> nodes);

v1::Finding::Severity worst_severity(const v1::NodeSummary& summary);

}  // namespace headroom

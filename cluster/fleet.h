// The fleet, from what the agents published on their Nodes.
#pragma once

#include <vector>

#include "headroom/v1/fleet.pb.h"
#include "model/node.h"

namespace headroom {

// Sorts the nodes, worst first, and adds them up.
v1::Fleet total_fleet(std::vector<v1::Fleet::Node> nodes);

v1::Finding::Severity worst_severity(const v1::NodeSummary& summary);

// From a fresh report, or from a bundle.
bool has_figures(const v1::Fleet::Node& row);
bool needs_attention(const v1::Fleet::Node& row);
// Fills `pool` and `free`. Without a label, the pool is the cloud's, or else the node's roles.
void add_pool(const Node& node, const std::string& label, v1::Fleet::Node& row);

}  // namespace headroom

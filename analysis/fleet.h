// The fleet, from what the agents published on their Nodes.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "headroom/v1/fleet.pb.h"
#include "headroom/v1/objects.pb.h"

namespace headroom {

// Three missed heartbeats.
inline constexpr double kStaleSeconds = 900;

// `summary` is the Node's annotation, decoded; nothing if it has none or it cannot be read.
v1::Fleet::Node describe_fleet_node(const v1::Node& node, std::optional<v1::NodeSummary> summary, double now_seconds);

// Sorts the nodes, worst first, and adds them up.
v1::Fleet total_fleet(std::vector<v1::Fleet::Node> nodes);

v1::Finding::Severity worst_severity(const v1::NodeSummary& summary);

}  // namespace headroom

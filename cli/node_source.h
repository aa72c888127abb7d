// The one node that a command is about.
#pragma once

#include <variant>

#include "cli/agent_client.h"
#include "cli/cluster_source.h"

namespace headroom {

// An agent to ask, a Snapshot to analyse, or the status with which to end after a complaint.
using NodeSource = std::variant<AgentClient, v1::Snapshot, Exit>;

// The node that the options choose, other than by NODE.
NodeSource open_node(const Options& options);
// Runs `use` on the node of the cluster that NODE names.
Exit with_named_node(const Options& options, const std::function<Exit(ClusterSource&, const ClusterNode&)>& use);

}  // namespace headroom

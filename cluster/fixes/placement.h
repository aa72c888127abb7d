// Fixes for a pod that no node takes.
#pragma once

#include "analysis/fixes/owner.h"
#include "cluster/simulation.h"

namespace headroom {

struct UnplacedPod {
  v1::Pod stated;  // as its manifest has it, or as it is stored
  Origin origin = Origin::kManifest;
  std::optional<PodOwner> owner;
  std::optional<std::int64_t> writes;
  int replicas = 1;  // that are still to be placed
};

// Each has been tried on a copy of the simulation. They start from the few nodes that the pod comes nearest to.
std::vector<v1::Fix> fixes_for_placement(const Simulation& start, const UnplacedPod& pod);
// The fixes that would place the pod on this one node.
std::vector<v1::Fix> fixes_on_node(const Simulation& start, const UnplacedPod& pod, const NodeWithReport& node);

}  // namespace headroom

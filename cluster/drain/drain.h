// Will draining these nodes finish? Pure.
#pragma once

#include "cluster/simulation.h"

namespace headroom {

struct DrainQuery {
  v1::LabelSelector pods;     // which of their pods to evict
  v1::LabelSelector targets;  // which nodes may take them
  std::string pod_selector;   // `pods`, as it was typed
  // kubectl's --disable-eviction and --skip-wait-for-delete-timeout.
  bool deletes = false;
  Seconds patience{};
};

// Of all the `nodes` together.
v1::Drain check_drain(const ClusterView& view, const std::vector<const ClusterNode*>& nodes, const DrainQuery& query);
// Of each alone, as in a rolling upgrade.
v1::Drains check_each_drain(const ClusterView& view, const std::vector<const ClusterNode*>& nodes,
                            const DrainQuery& query);

// What the controllers make of the pods of a node that is gone. Pods that the simulation has removed have none.
struct Successors {
  std::vector<Candidate> pods;
  std::vector<std::string> ended;  // nothing recreates them, or they are tied to their node
  Caveats caveats;
};
Successors successors_of_lost(const Simulation& simulation, const ClusterNode& node);

}  // namespace headroom

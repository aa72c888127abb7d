// The parts of a plan. Internal to this folder.
#pragma once

#include "cluster/plan/plan.h"
#include "cluster/simulation.h"

namespace headroom {

using Obstacles = google::protobuf::RepeatedPtrField<v1::Plan::Obstacle>;

// Pods that are all alike.
struct Replicas {
  const Candidate* candidate = nullptr;
  int count = 0;
  std::optional<std::vector<const NodeWithReport*>> hosts;  // a DaemonSet's
};

struct Placing {
  struct Outcome {
    std::vector<const NodeWithReport*> hosts;  // one for each pod that was placed
    std::vector<std::pair<Reason, int>> refusals;
    bool doubtful = false;
    std::optional<Reason> risk;  // some found a place only by running it
    std::optional<NodeChoice::RejectingNode> rejecting;
  };

  Simulation simulation;
  std::vector<Outcome> outcomes;  // in the order given
  int stranded = 0;
  bool packed = false;
};

// Spread, as the scheduler would; or packed, if only that places them all.
Placing place_together(const Simulation& start, const std::vector<Replicas>& all, const PlanQuery& query);
void describe_obstacles(const Placing::Outcome& outcome, Obstacles& obstacles);

// Those that another order of scheduling, or another choice of nodes, may strand although all fit.
std::vector<const Candidate*> depend_on_order(const ClusterView& view, const Simulation& start,
                                              const std::vector<Replicas>& all);

// Fills `loss`, and adds to the warnings and to what is unknown.
void find_worst_loss(const ClusterView& view, const Placing& placed, const std::vector<Replicas>& all,
                     const PlanQuery& query, v1::Plan& plan);

}  // namespace headroom

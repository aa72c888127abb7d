// Many pods, placed one after the other: the one loop of drains, plans and losses.
#pragma once

#include <functional>

#include "cluster/simulation.h"

namespace headroom {

// Pods that are all alike.
struct Replicas {
  enum class Risks { kIgnored, kAvoided, kRefused };

  const Candidate* candidate = nullptr;
  int count = 1;
  Risks risks = Risks::kAvoided;
  std::optional<std::vector<const NodeWithReport*>> nodes;  // a DaemonSet's
  std::vector<const StoredPod*> sources;                    // each runs until one more of these has a place
};

struct Placing {
  // The choice's `node` is null, and its other members are of the last pod that was tried.
  struct Outcome : NodeChoice {
    // "3 nodes with too little cpu", by code, the most nodes first.
    std::vector<std::pair<std::string, std::string>> obstacles() const;

    std::vector<const NodeWithReport*> nodes;  // one for each pod that was placed
    std::optional<Reason> risk_run;            // some found a place only by running it
  };

  Simulation simulation;
  std::vector<Outcome> outcomes;  // in the order given
  int stranded = 0;
  bool packed = false;
};

using OnProgress = std::function<void(const std::string&)>;

// Spread, as the scheduler would; or packed, if only that places them all.
Placing place_together(const Simulation& start, const std::vector<Replicas>& all, const OnProgress& progress = {});
// One pass, in that order of `all`.
Placing place_in_order(const Simulation& start, const std::vector<Replicas>& all, const std::vector<std::size_t>& order,
                       Simulation::Strategy strategy);
// The pods with no choice, then the largest. A pod that wants to be beside others comes after them.
std::vector<std::size_t> largest_first(const std::vector<Replicas>& all);

// Adds the caveats of the pods, and of the nodes that they went to.
void note_caveats(const Placing& placing, const std::vector<Replicas>& all, Caveats& caveats);

}  // namespace headroom

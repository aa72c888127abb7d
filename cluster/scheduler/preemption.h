// The scheduler's preemption, for a pod that fits no node.
#pragma once

#include "cluster/simulation.h"

namespace headroom {

struct Preemption {
  std::vector<std::string> victim_names() const;

  const NodeWithReport* node = nullptr;
  std::vector<const StoredPod*> victims;
};

// Nothing if the pod may not preempt, if some node passes the scheduler's filters, or if no victims would help.
std::optional<Preemption> find_preemption(const Simulation& start, const Candidate& candidate);

}  // namespace headroom

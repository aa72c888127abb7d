// A kubelet that starts admits each of its pods anew, the oldest first.
#pragma once

#include "analysis/admission/wording.h"
#include "analysis/node_state.h"

namespace headroom {

// Which managers find their checkpoints, and so leave each pod what it has.
struct KeptCheckpoints {
  bool cpus = true;
  bool memory = true;
};

struct Readmission {
  struct Outcome {
    const PodState* pod = nullptr;
    Admission admission;
    Explanation why;  // of its first reason, unless it is admitted
  };

  std::vector<Outcome> outcomes;
  CpuSet free;  // afterwards
};

// `empty` is the node under its next configuration, with no pods.
Readmission readmit(const NodeState& node, NodeCapacity empty, KeptCheckpoints kept);

}  // namespace headroom

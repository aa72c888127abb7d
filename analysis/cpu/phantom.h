// Pods that run on the reserved CPUs, yet are charged against the others.
#pragma once

#include "analysis/context.h"

namespace headroom {

struct Phantom {
  const PodState* pod = nullptr;
  std::int64_t millis = 0;
  std::vector<std::string> evidence;
};

// Nothing when placement is unknown.
std::optional<std::vector<Phantom>> find_phantoms(const NodeState& node);

// `cpu` holds the node's figures, from which the loss is told.
FindingText describe_phantom(const NodeState& node, const Phantom& phantom, const v1::CpuReport& cpu);

}  // namespace headroom

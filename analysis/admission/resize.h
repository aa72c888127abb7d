// The nearest number of exclusive CPUs with which a refused pod fits.
#pragma once

#include "analysis/admission/admit.h"

namespace headroom {

struct CpuResize {
  // "Give container app 4 CPUs instead of 6."
  std::string describe() const;

  std::string container;
  int from = 0;
  int to = 0;
};

// The most that one container of that pod could get.
int most_exclusive_cpus(const NodeCapacity& node, const PodDemand& demand);
// For the container of that name, or else for the largest. The pod is then admitted, and leaves a shared CPU.
std::optional<CpuResize> nearest_cpus(const NodeCapacity& node, const PodDemand& demand, const std::string& name = "");
void set_cpu(Container& container, Quantity cpu);

}  // namespace headroom

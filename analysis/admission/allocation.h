// The resource managers' part of admission: hints and allocation, container by container.
#pragma once

#include "analysis/admission/admit.h"

namespace headroom {

// Adds a refusal, or doubts, or the placement and what it leaves.
void allocate_resources(const NodeCapacity& node, const PodDemand& demand, Detail detail, Admission& admission);

}  // namespace headroom

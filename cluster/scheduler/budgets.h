// What a PodDisruptionBudget allows.
#pragma once

#include "model/cluster.h"

namespace headroom {

using Budget = internal::v1::DisruptionBudget;

// A count, or a percentage of `total`.
int scaled_count(std::string_view text, int total, bool rounds_up = true);
// Works out the rest of its status from its spec, and from the pods that are expected and healthy.
void count_disruptions(Budget& budget);

}  // namespace headroom

// Fixes for a disruption budget that holds a drain up.
#pragma once

#include "analysis/fixes/search.h"
#include "cluster/scheduler/budgets.h"
#include "cluster/simulation.h"

namespace headroom {

// With each of them the budget allows `needed` disruptions, and a pod stays healthy. `pod` is one that it covers.
std::vector<v1::Fix> fixes_for_budget(const Budget& budget, int needed, const v1::Pod& pod, const Simulation& drained);

}  // namespace headroom

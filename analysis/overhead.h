// A pod's declared overhead beside what it is measured to cost the host.
#pragma once

#include "analysis/forecast/history.h"
#include "analysis/node_state.h"

namespace headroom {

struct OverheadAccount {
  v1::Overhead figures;
  std::vector<const v1::Cgroups::Process*> processes;  // those outside its containers
};

// One for each pod that declares overhead.
std::vector<OverheadAccount> account_overhead(const NodeState& node, HistoryTracker& tracker);

}  // namespace headroom

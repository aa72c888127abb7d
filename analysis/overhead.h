// A pod's declared overhead beside what it is measured to cost the host.
#pragma once

#include "analysis/forecast/history.h"
#include "analysis/node_state.h"

namespace headroom {

struct OverheadAccount {
  struct Guest {
    int vcpus = 0;
    std::int64_t memory = 0;
  };

  const PodState* pod = nullptr;
  std::optional<std::int64_t> cpu_millis;  // as measured
  std::optional<std::int64_t> memory;
  std::optional<std::int64_t> inseparable_memory;      // in which the guest's cannot be told from the overhead
  std::optional<Guest> guest;                          // by Kata's default sizing; it is no overhead
  std::vector<const v1::Cgroups::Process*> processes;  // those outside its containers
};

// One for each pod that declares overhead.
std::vector<OverheadAccount> account_overhead(const NodeState& node, HistoryTracker& tracker);

}  // namespace headroom

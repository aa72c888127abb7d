// CPU time: what the host uses, and who is held back by a limit.
#pragma once

#include "analysis/forecast/history.h"
#include "analysis/node_state.h"

namespace headroom {

struct CpuUse {
  // In CPUs, over about two minutes.
  std::optional<double> host;
  std::optional<double> on_reserved;  // by anyone
  std::vector<v1::CpuReport::Throttled> throttled;
};

CpuUse measure_cpu_use(const NodeState& node, HistoryTracker& tracker);

}  // namespace headroom

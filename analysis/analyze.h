// From a Snapshot to its Report. Pure: the same Snapshot always gives the same Report.
#pragma once

#include "analysis/node_state.h"
#include "headroom/v1/report.pb.h"

namespace headroom {

struct Analysis {
  v1::Report report;
  v1::History history;  // for the next Snapshot
};

Analysis analyze(const NodeState& node);

// The Report without the lists that grow with pods and CPUs.
v1::Report brief_report(const v1::Report& report);

}  // namespace headroom

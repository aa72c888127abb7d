// The warnings as they came and went, so that a report can say what happened last night.
#pragma once

#include "analysis/findings/catalogue.h"

namespace headroom {

// Brings the history's timeline up to date, and gives it. Only an agent has one.
std::vector<v1::Episode> record_timeline(const NodeState& node, const FindingSet& finding_set, HistoryTracker& tracker);

}  // namespace headroom

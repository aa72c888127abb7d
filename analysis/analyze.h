// From a Snapshot to all that follows from it. Pure: the same Snapshot always gives the same Report.
#pragma once

#include "analysis/findings/catalogue.h"

namespace headroom {

// Immutable once made. Its parts point into one another, so it stays where it is.
struct Analysis {
  explicit Analysis(Readings source);
  Analysis(const Analysis&) = delete;
  Analysis& operator=(const Analysis&) = delete;

  const NodeState node;

 private:
  HistoryTracker tracker_;

 public:
  const Assessment facts;
  const FindingSet finding_set;
  const v1::Report report;
  const v1::History history;  // for the next Snapshot
};

}  // namespace headroom

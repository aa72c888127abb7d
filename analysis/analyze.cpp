#include "analysis/analyze.h"

#include "analysis/report.h"

namespace headroom {

Analysis::Analysis(v1::Snapshot source)
    : snapshot(std::move(source)),
      node(snapshot),
      tracker_(snapshot),
      facts(node, tracker_),
      finding_set(collect_findings(facts, tracker_)),
      report(make_report(facts, finding_set)),
      history(tracker_.finish()) {}

}  // namespace headroom

#include "analysis/analyze.h"

#include "analysis/report.h"
#include "analysis/timeline.h"

namespace headroom {

Analysis::Analysis(Readings source)
    : node(std::move(source)),
      tracker_(node.readings()),
      facts(node, tracker_),
      finding_set(collect_findings(facts, tracker_)),
      report(make_report(facts, finding_set, record_timeline(node, finding_set, tracker_))),
      history(tracker_.finish()) {}

}  // namespace headroom

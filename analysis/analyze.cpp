#include "analysis/analyze.h"

#include "analysis/report.h"

namespace headroom {

Analysis::Analysis(v1::Snapshot source)
    : snapshot(std::move(source)),
      node(snapshot),
      recall_(snapshot),
      facts(node, recall_),
      review(review_node(facts, recall_)),
      report(make_report(facts, review)),
      history(recall_.finish()) {}

}  // namespace headroom

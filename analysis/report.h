// The public Report, from values. Nothing is decided here.
#pragma once

#include "analysis/findings/catalogue.h"

namespace headroom {

v1::Report make_report(const Assessment& facts, const FindingSet& finding_set,
                       const std::vector<v1::Episode>& timeline);

// The Report without the lists that grow with pods and CPUs.
v1::Report brief_report(const v1::Report& report);

// At most `most` of its findings, in their order. The first of each id and severity is kept before the second of any,
// so that many of one kind cannot push another out.
std::vector<const v1::Finding*> leading_findings(const v1::Report& report, std::size_t most);

}  // namespace headroom

// The public Report, from values. Nothing is decided here.
#pragma once

#include "analysis/findings/catalogue.h"

namespace headroom {

v1::Report make_report(const Assessment& facts, const FindingSet& finding_set);

// The Report without the lists that grow with pods and CPUs.
v1::Report brief_report(const v1::Report& report);

}  // namespace headroom

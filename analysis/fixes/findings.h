// Fixes for findings. The command line asks for them; an agent does not.
#pragma once

#include "headroom/v1/report.pb.h"

namespace headroom {

// Whether an edit may answer one of its findings.
bool has_fixable_finding(const v1::Report& report);
// Each fix has been tried on a copy of the snapshot, where it cleared its finding and raised no other.
void add_fixes(const v1::Snapshot& snapshot, v1::Report& report);

}  // namespace headroom

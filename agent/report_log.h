// What changed between two reports, in the log.
#pragma once

#include "headroom/v1/report.pb.h"

namespace headroom {

// Each finding and each failure once when it starts, and once when it ends.
void log_changes(const v1::Report& before, const v1::Report& now);

}  // namespace headroom

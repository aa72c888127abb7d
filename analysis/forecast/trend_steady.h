// Tells a fill that is as straight as a machine's from growth that merely lasts. Only such a fill is paged on.
#pragma once

#include "analysis/forecast/trend_series.h"

namespace headroom::trend {

// The history's last sample must lie above the threshold.
bool is_steady_fill(Series history, const TrendQuery& query);

}  // namespace headroom::trend

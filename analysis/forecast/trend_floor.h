// What a series has taught about itself: how low it goes, and comes back from.
#pragma once

#include "analysis/forecast/trend_series.h"

namespace headroom::trend {

// Whether growth over the last `window_seconds` is no more than this series has lately recovered from. Growth
// that is `even` is one writer's, so only a low that was reached at a like pace counts for it.
bool is_familiar(Series history, double window_seconds, bool even, const TrendQuery& query);

}  // namespace headroom::trend

// What a series has taught about itself: how low it goes, and comes back from.
#pragma once

#include "analysis/forecast/trend_series.h"

namespace headroom::trend {

// Whether growth over the last `window_seconds` is no more than this series has lately recovered from.
bool is_familiar(Series history, double window_seconds, const TrendQuery& query);

// Whether a series that comes and goes has sunk far below all of its earlier range. Such a series proves no growth.
// `slack` is 1 to raise an alert, and more to hold one.
bool has_broken_floor(Series history, const TrendQuery& query, double slack);

}  // namespace headroom::trend

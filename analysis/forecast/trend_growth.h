// Tells growth that lasts from bursts.
//
// Windows of many lengths end at the present. Each vouches for the rate of its slowest part, so a burst, which cannot
// fill them all, adds nothing. The highest rate vouched for is the forecast.
#pragma once

#include <optional>

#include "analysis/forecast/trend_series.h"

namespace headroom::trend {

struct Growth {
  double per_second = 0;
  double seconds_to_threshold = 0;
  double earliest_seconds = 0;
  std::optional<double> latest_seconds;
  bool proven = false;  // it has gone on for long enough to be extrapolated all the way to the line
  bool in_steps = false;
};

// `envelope` is the retained envelope of `history`.
std::optional<Growth> find_lasting_growth(Series history, Series envelope, const TrendQuery& query);

}  // namespace headroom::trend

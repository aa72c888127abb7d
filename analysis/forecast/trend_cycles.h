// Consumption that comes and goes: log rotation, image collection, periodic jobs.
#pragma once

#include <optional>

#include "analysis/forecast/trend_series.h"

namespace headroom::trend {

struct Release {
  std::size_t trough = 0;
  std::size_t peak = 0;
};

// The latest rise of more than `min_size` that ends at or before sample `from`.
std::optional<Release> previous_release(Series history, std::size_t from, double min_size);

// Is the growth in the last `window_seconds` only the present tooth of a sawtooth that turns above `threshold`?
bool is_harmless_tooth(Series history, double window_seconds, double threshold);

// The level that will meet the line first: the latest trough if every part of the window dips and recovers, and
// otherwise the present reading. A leak under periodic jobs crosses during a job, not between two.
double leading_level(Series history, double window_seconds);

bool ended_in_pressure(Series history, std::size_t at, double threshold);

}  // namespace headroom::trend

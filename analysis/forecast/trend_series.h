// Views of a history that the forecast's rules share. Every history here is non-empty and in strict time order.
#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <vector>

#include "analysis/forecast/trend.h"

namespace headroom::trend {

using Series = std::span<const Sample>;

// One large write or image pull lasts up to about this long.
inline constexpr double kLargeWriteSeconds = 60;
// The shortest window is safely longer than that, and half of the fastest fill that must be foreseen.
inline constexpr double kShortestWindowSeconds = 1.5 * kLargeWriteSeconds;
// A raised alarm holds until the line is this many horizons away, so that it does not flap at the edge.
inline constexpr double kClearHorizons = 1.5;

// A window is cut into this many equal parts. Five is more than a few unlucky image pulls can fill, and few enough
// that a leak that comes in steps is recognised by its fifth step.
inline constexpr std::size_t kParts = 5;
using PartRates = std::array<double, kParts>;  // consumption per second, oldest first

// Each reading raised to the highest one since. What is left is the consumption that has not been given back:
// rotated logs and finished jobs vanish, and the result never rises.
std::vector<Sample> retained_envelope(Series history);

// Interpolates between samples, and holds the first and last values beyond them.
double available_at(Series series, double time_seconds);

// The samples of the last `seconds`, with the one before them if the window starts inside an interval.
Series last_seconds(Series series, double seconds);

PartRates part_rates(Series series, double window_seconds);
double median(PartRates rates);

inline double span_seconds(Series series) { return series.back().time_seconds - series.front().time_seconds; }

}  // namespace headroom::trend

// When will a falling series cross a line? Pure: time is an argument.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "base/instant.h"

namespace headroom {

struct Sample {
  double time_seconds = 0;
  double available = 0;  // bytes, inodes or PIDs
};

struct TrendQuery {
  double threshold = 0;
  Seconds horizon{};
  // The previous answer's `alert` and `steady`, for hysteresis.
  bool was_alerting = false;
  bool was_steady = false;
};

// Where there is a time left above 0, it is the room divided by the rate.
struct Trend {
  bool alert = false;   // the line is crossed now, or will be within the horizon
  bool steady = false;  // the alert is on, and the fill is straight enough to be paged on
  double room = 0;
  std::optional<double> consumption_per_second;  // absent until there is enough history
  std::optional<Seconds> time_left;              // 0 once crossed; absent when nothing lasting heads for the line
  std::optional<Seconds> earliest;
  std::optional<Seconds> latest;  // absent when the slow end of the range never arrives
};

inline constexpr std::size_t kMaxHistorySamples = 400;

// Adds a reading and thins older ones, so that the history stays bounded. The new reading is always the last sample.
// A sample replaces a reading of the same time, and is ignored unless finite. An earlier time moves the history back.
void append_sample(std::vector<Sample>& history, Sample sample, std::size_t most_samples = kMaxHistorySamples);

// Judges a history that `append_sample` built, as of its last sample.
Trend forecast_trend(std::span<const Sample> history, const TrendQuery& query);

}  // namespace headroom

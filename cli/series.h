// A user's series of free space, from CSV as spreadsheets and scripts write it. Pure.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "base/instant.h"
#include "base/result.h"
#include "headroom/v1/report.pb.h"
#include "model/threshold.h"

namespace headroom {

inline constexpr std::size_t kMostSeriesRows = 200'000;

struct SeriesRow {
  double time = 0;  // Unix seconds
  std::int64_t available_bytes = 0;
  std::optional<std::int64_t> capacity_bytes;  // in every row, or in none
};

// At least one row. The columns are found by their names: time, available_bytes and capacity_bytes, or the like.
Result<std::vector<SeriesRow>> parse_series(std::string_view text);

// One point for each row, judged from that row and earlier ones by the agent's own forecaster.
v1::SeriesForecast forecast_series(const std::vector<SeriesRow>& rows, const Threshold& threshold, Seconds horizon);

}  // namespace headroom

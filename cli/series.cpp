#include "cli/series.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "analysis/forecast/trend.h"
#include "base/text.h"
#include "base/units.h"

namespace headroom {
namespace {

constexpr std::array<std::string_view, 3> kColumnNames{"time", "available_bytes", "capacity_bytes"};

std::vector<std::string> split_cells(std::string_view line, char separator) {
  std::vector<std::string> cells(1);
  bool quoted = false;
  for (const char letter : line) {
    if (letter == '"') {
      quoted = !quoted;
    } else if (letter != separator || quoted) {
      cells.back() += letter;
    } else if (separator != ' ' || !cells.back().empty()) {
      cells.emplace_back();
    }
  }
  for (std::string& cell : cells) cell = std::string(trim(cell));
  return cells;
}

struct Columns {
  char separator = ',';
  std::array<std::size_t, 3> places{};
  std::size_t count = 0;
};

std::optional<Columns> find_columns(std::string_view line) {
  for (const char separator : {',', ';', '\t', '|', ' '}) {
    std::vector<std::string> names = split_cells(lower(line), separator);
    for (std::string& name : names) {
      std::ranges::replace_if(
          name, [](char letter) { return letter == ' ' || letter == '-'; }, '_');
      if (name == "timestamp") name = "time";
    }
    Columns columns{.separator = separator, .count = names.size()};
    for (std::size_t i = 0; i < kColumnNames.size(); ++i) {
      columns.places[i] = static_cast<std::size_t>(std::ranges::find(names, kColumnNames[i]) - names.begin());
    }
    if (std::ranges::max(columns.places) < names.size()) return columns;
  }
  return std::nullopt;
}

// Takes a decimal comma, and digits grouped in threes by commas, points, spaces or apostrophes.
std::optional<double> parse_cell_number(std::string text) {
  for (const std::string_view space : {" ", "'", "\u00a0", "\u202f"}) {
    for (std::size_t at = 0; (at = text.find(space, at)) != std::string::npos;) text.erase(at, space.size());
  }
  for (const char mark : {',', '.'}) {
    const auto groups = split(text, mark);
    const bool grouped = groups.size() > 1 && groups[0].size() <= 3 && (mark == ',' || groups.size() > 2) &&
                         std::all_of(groups.begin() + 1, groups.end(), [](std::string_view group) {
                           return group.substr(0, group.find_first_of(".,")).size() == 3;
                         });
    if (grouped) std::erase(text, mark);
  }
  std::ranges::replace(text, ',', '.');
  return parse_double(text);
}

Result<double> parse_cell_time(const std::string& text) {
  constexpr double kLatestSeconds = 1e11;
  auto seconds = parse_instant(text);
  if (!seconds) seconds = parse_cell_number(text);
  // Milliseconds, microseconds or nanoseconds.
  for (int i = 0; i < 3 && seconds >= kLatestSeconds; ++i) *seconds /= 1000;
  if (seconds >= 0 && seconds < kLatestSeconds) return *seconds;
  return failure("time: {} is neither Unix seconds nor an ISO 8601 time such as 2026-01-31T08:00:00Z", in_quotes(text));
}

Result<SeriesRow> parse_row(const std::vector<std::string>& cells, const Columns& columns) {
  const bool overfull = std::any_of(cells.begin() + static_cast<std::ptrdiff_t>(std::min(columns.count, cells.size())),
                                    cells.end(), [](const std::string& cell) { return !cell.empty(); });
  if (overfull || cells.size() <= std::ranges::max(columns.places))
    return failure("it has {} cells, where the heading has {}", cells.size(), columns.count);
  const auto time = parse_cell_time(cells[columns.places[0]]);
  if (!time) return time.error();
  std::array<std::int64_t, 3> bytes{};
  for (std::size_t i = 1; i < bytes.size(); ++i) {
    const auto number = parse_cell_number(cells[columns.places[i]]);
    if (!number || *number < 0 || *number > 1e18)
      return failure("{}: {} is not a number of bytes", kColumnNames[i], in_quotes(cells[columns.places[i]]));
    bytes[i] = std::llround(*number);
  }
  if (bytes[1] > bytes[2]) return failure("available_bytes is more than capacity_bytes");
  return SeriesRow{*time, bytes[1], bytes[2]};
}

}  // namespace

Result<std::vector<SeriesRow>> parse_series(std::string_view text) {
  std::vector<SeriesRow> rows;
  std::optional<Columns> columns;
  std::size_t steps_back = 0;
  for (std::size_t number = 1; !text.empty(); ++number) {
    const std::string_view line = cut(text, '\n').first;
    text = cut(text, '\n').second;
    if (line.find_first_not_of(",;|\" \t") == std::string_view::npos) continue;
    if (!columns) {  // a title may come first
      columns = find_columns(trim(line.substr(line.starts_with('#') ? 1 : 0)));
      continue;
    }
    if (line.starts_with('#')) continue;
    const auto row =
        parse_row(split_cells(columns->separator == ' ' ? trim(line) : line, columns->separator), *columns);
    if (!row && find_columns(line)) continue;  // files that were joined repeat the heading
    if (!row) return row.error().within(fmt::format("line {}", number));
    if (!rows.empty() && row->time < rows.back().time) ++steps_back;
    rows.push_back(*row);
    if (rows.size() > kMostSeriesRows) return failure("it has more than the limit of {} rows", kMostSeriesRows);
  }
  if (!columns) return failure("no heading names the columns time, available_bytes and capacity_bytes");
  if (rows.empty()) return failure("it has no rows below its heading");
  // A few are steps of the clock, which the forecaster allows for.
  if (steps_back * 4 > rows.size()) return failure("its rows are not in order of time, oldest first");
  return rows;
}

v1::SeriesForecast forecast_series(const std::vector<SeriesRow>& rows, const Threshold& threshold,
                                   double horizon_seconds) {
  v1::SeriesForecast forecast;
  std::vector<Sample> history;
  Trend trend;
  for (const SeriesRow& row : rows) {
    const std::int64_t line = threshold.of(row.capacity_bytes);
    append_sample(history, {row.time, static_cast<double>(row.available_bytes)});
    trend = forecast_trend(history, {static_cast<double>(line), horizon_seconds, trend.alert});
    v1::SeriesForecast::Point& point = *forecast.add_points();
    point.set_time(row.time);
    point.set_available_bytes(row.available_bytes);
    point.set_threshold_bytes(line);
    point.set_alert(trend.alert);
    if (trend.seconds_to_threshold) point.set_seconds_to_threshold(*trend.seconds_to_threshold);
    if (trend.earliest_seconds) point.set_earliest_seconds(*trend.earliest_seconds);
    if (trend.latest_seconds) point.set_latest_seconds(*trend.latest_seconds);
    if (trend.consumption_per_second) point.set_rate_per_second(*trend.consumption_per_second);
  }
  return forecast;
}

}  // namespace headroom

#include "cli/series.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "analysis/forecast/trend.h"
#include "base/text.h"
#include "base/units.h"
#include "model/quantity.h"

namespace headroom {
namespace {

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

enum class Column { kOther, kTime, kAvailable, kCapacity, kLabel };

// Every word of a name must be known, so that "available_percent" or "Free (GiB)" is not taken for bytes.
Column column_named(std::string_view heading) {
  std::string name = lower(split_once(heading, '{').first);
  std::ranges::replace_if(
      name, [](char letter) { return std::string_view("_-()").find(letter) != std::string_view::npos; }, ' ');
  std::vector<std::string_view> parts = split_whitespace(name);
  const auto among = [](std::string_view word, std::initializer_list<std::string_view> list) {
    return std::ranges::count(list, word) > 0;
  };
  if (parts.size() == 1 &&
      among(parts[0], {"instance", "node", "host", "hostname", "device", "mountpoint", "series", "metric"}))
    return Column::kLabel;
  std::erase_if(parts, [&](std::string_view word) {
    return among(word, {"node", "filesystem", "fs", "disk", "space", "bytes", "utc"});
  });
  if (parts.size() != 1) return Column::kOther;
  return among(parts[0], {"time", "timestamp", "datetime"}) ? Column::kTime
         : among(parts[0], {"available", "avail", "free"})  ? Column::kAvailable
         : among(parts[0], {"capacity", "size", "total"})   ? Column::kCapacity
                                                            : Column::kOther;
}

struct Columns {
  char separator = ',';
  std::vector<Column> kinds;
};

std::optional<Columns> find_columns(std::string_view line) {
  for (const char separator : {',', ';', '\t', '|', ' '}) {
    Columns columns{separator};
    const std::vector<std::string> names = split_cells(line, separator);
    for (const std::string& name : names) columns.kinds.push_back(column_named(name));
    // Beside "available", "free" counts the blocks that only root may use.
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (contains(lower(split_once(names[i], '{').first), "free") && contains(lower(line), "avail"))
        columns.kinds[i] = Column::kOther;
    }
    if (std::ranges::count(columns.kinds, Column::kTime) > 0 &&
        std::ranges::count(columns.kinds, Column::kAvailable) > 0)
      return columns;
  }
  return std::nullopt;
}

// Takes a decimal comma, and digits grouped in threes by commas, points, spaces or apostrophes. One comma before three
// digits can be either. It groups them only in a count of bytes, which has no fraction.
std::optional<double> parse_cell_number(std::string text, bool is_whole = true) {
  for (const char* space : {" ", "'", "\u00a0", "\u202f"}) text = replace_all(text, space, "");
  for (const char mark : {',', '.'}) {
    const auto groups = split(text, mark);
    const bool before_point = mark == ',' && contains(groups.back(), ".");
    const bool before_comma = mark == '.' && contains(groups.back(), ",");
    const bool grouped = groups.size() > 1 && groups[0].size() <= 3 &&
                         (groups.size() > 2 || before_point || before_comma || (mark == ',' && is_whole)) &&
                         std::all_of(groups.begin() + 1, groups.end(), [](std::string_view group) {
                           return group.substr(0, group.find_first_of(".,")).size() == 3;
                         });
    if (grouped) std::erase(text, mark);
  }
  std::ranges::replace(text, ',', '.');
  return parse_double(text);
}

// Also with a unit, as Grafana formats it: "29.5 GiB". Where commas separate the cells, a comma is no decimal mark.
std::optional<std::int64_t> parse_cell_bytes(const std::string& text, char separator) {
  const std::size_t end = text.find_last_of("0123456789") + 1;
  std::string unit = replace_all(replace_all(trim(text.substr(end)), "\u00a0", ""), "KB", "k");
  if (unit.ends_with('B')) unit.pop_back();
  const auto scale = Quantity::parse("1" + unit);
  const auto number =
      parse_cell_number(text.substr(0, end), unit.empty() || (separator == ',' && !text.starts_with('0')));
  if (!number || !scale || unit == "m" || *number < 0 || *number * static_cast<double>(scale->value()) > 1e18)
    return std::nullopt;
  return std::llround(*number * static_cast<double>(scale->value()));
}

Result<double> parse_cell_time(std::string text) {
  constexpr double kLatestSeconds = 1e11;
  // As milliseconds, 20260131080000 would lie in the 27th century, and 202601310800 in 1976.
  if (parse_int(text) && text.starts_with("20") && (text.size() == 12 || text.size() == 14))
    text = (text + "00").substr(0, 14).insert(8, "T");
  if (const auto instant = parse_typed_instant(text)) return unix_seconds(*instant);
  auto seconds = parse_cell_number(text);
  // Milliseconds, microseconds or nanoseconds.
  for (int i = 0; i < 3 && seconds >= kLatestSeconds; ++i) *seconds /= 1000;
  if (seconds >= 0 && seconds < kLatestSeconds) return *seconds;
  return failure("time: {} is neither Unix seconds nor an ISO 8601 time such as 2026-01-31T08:00:00Z", in_quotes(text));
}

class SeriesTable {
 public:
  explicit SeriesTable(Columns columns) : columns_(std::move(columns)) {}

  Status add(std::string_view line) {
    std::vector<std::string> cells = split_cells(columns_.separator == ' ' ? trim(line) : line, columns_.separator);
    while (cells.size() > columns_.kinds.size() && cells.back().empty()) cells.pop_back();
    const auto needed = std::ranges::find_if(columns_.kinds.rbegin(), columns_.kinds.rend(),
                                             [](Column kind) { return kind != Column::kOther; });
    if (cells.size() > columns_.kinds.size() || std::ssize(cells) < columns_.kinds.rend() - needed) {
      return failure("it has {}, where the heading has {}", count_of(std::ssize(cells), "cell"), columns_.kinds.size());
    }
    SeriesRow row;
    std::string label;
    bool gap = false;
    for (std::size_t i = 0; i < cells.size(); ++i) {
      const Column kind = columns_.kinds[i];
      if (kind == Column::kLabel) label += (label.empty() ? "" : " ") + cells[i];
      if (kind == Column::kTime) HEADROOM_TRY(parse_cell_time(cells[i]).to(row.time));
      if (kind != Column::kAvailable && kind != Column::kCapacity) continue;
      if (const auto bytes = parse_cell_bytes(cells[i], columns_.separator)) {
        if (kind == Column::kAvailable) {
          row.available_bytes = *bytes;
        } else {
          row.capacity_bytes = bytes;
        }
      } else if (std::ranges::count(std::array<std::string_view, 5>{"", "null", "nan", "undefined", "-"},
                                    lower(cells[i])) > 0) {
        gap = true;  // a scrape that was missed
      } else {
        return failure("{}: {} is not a number of bytes",
                       kind == Column::kAvailable ? "available_bytes" : "capacity_bytes", in_quotes(cells[i]));
      }
    }
    if (gap) return {};
    if (row.capacity_bytes && row.available_bytes > row.capacity_bytes)
      return failure("available_bytes is more than capacity_bytes");
    if (!rows_.empty() && label != label_)
      return failure("it is of {}, and earlier rows are of {}: export one series", in_quotes(label), in_quotes(label_));
    label_ = label;
    rows_.push_back(row);
    return rows_.size() > kMostSeriesRows ? failure("it has more than the limit of {} rows", kMostSeriesRows)
                                          : Status();
  }

  Result<std::vector<SeriesRow>> finish() && {
    if (rows_.empty()) return failure("it has no rows with a reading below its heading");
    std::size_t steps_back = 0;
    std::size_t repeats = 0;
    for (std::size_t i = 1; i < rows_.size(); ++i) {
      steps_back += rows_[i].time < rows_[i - 1].time ? 1 : 0;
      repeats += rows_[i].time == rows_[i - 1].time && rows_[i].available_bytes != rows_[i - 1].available_bytes ? 1 : 0;
      if (i > 2 && rows_[i].time == rows_[0].time && rows_[i - 1].time > rows_[0].time)
        return failure("its times start over, as where it holds several series: export one");
    }
    // A few are steps of the clock, which the forecaster allows for.
    if (steps_back * 4 > rows_.size()) return failure("its rows are not in order of time, oldest first");
    if (repeats * 4 > rows_.size())
      return failure("its times repeat: it holds several series, or a spreadsheet has rounded them");
    const double span = rows_.back().time - rows_.front().time;
    if (rows_.front().time > 30'000 && rows_.back().time < 80'000 && span > 0 &&
        span * 2 < static_cast<double>(rows_.size() - 1)) {
      return failure("its times are a spreadsheet's day numbers: format that column as 2026-01-31 08:00:00");
    }
    return std::move(rows_);
  }

 private:
  Columns columns_;
  std::string label_;
  std::vector<SeriesRow> rows_;
};

}  // namespace

Result<std::vector<SeriesRow>> parse_series(std::string_view text) {
  std::optional<SeriesTable> table;
  for (std::size_t number = 1; !text.empty(); ++number) {
    const std::string_view line = split_once(text, '\n').first;
    text = split_once(text, '\n').second;
    if (line.find_first_not_of(",;|\" \t") == std::string_view::npos) continue;
    if (!table) {  // a title may come first
      const auto columns = find_columns(trim(line.substr(line.starts_with('#') ? 1 : 0)));
      if (columns && std::ranges::count(columns->kinds, Column::kAvailable) > 1)
        return failure("it has several columns of available bytes: export one series");
      if (columns) table.emplace(*columns);
    } else if (!line.starts_with('#')) {
      // Files that were joined repeat the heading.
      if (const Status added = table->add(line); !added && !find_columns(line))
        return added.error().within(fmt::format("line {}", number));
    }
  }
  if (!table) return failure("no heading names the columns time, available_bytes and capacity_bytes");
  return std::move(*table).finish();
}

v1::SeriesForecast forecast_series(const std::vector<SeriesRow>& rows, const Threshold& threshold, Seconds horizon) {
  v1::SeriesForecast forecast;
  std::vector<Sample> history;
  Trend trend;
  for (const SeriesRow& row : rows) {
    const std::int64_t line = threshold.of(row.capacity_bytes.value_or(0));
    append_sample(history, {row.time, static_cast<double>(row.available_bytes)});
    trend = forecast_trend(history, {static_cast<double>(line), horizon, trend.alert, trend.steady});
    v1::SeriesForecast::Point& point = *forecast.add_points();
    point.set_time(row.time);
    point.set_available_bytes(row.available_bytes);
    point.set_threshold_bytes(line);
    point.set_alert(trend.alert);
    point.set_steady(trend.steady);
    if (trend.time_left) point.set_seconds_to_threshold(trend.time_left->count());
    if (trend.earliest) point.set_earliest_seconds(trend.earliest->count());
    if (trend.latest) point.set_latest_seconds(trend.latest->count());
    if (trend.consumption_per_second) point.set_rate_per_second(*trend.consumption_per_second);
  }
  return forecast;
}

}  // namespace headroom

// A series as a chart: free space, the threshold, the rows that alert, and the forecast after the last row.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/units.h"
#include "cli/render.h"

namespace headroom {
namespace {

using Point = v1::SeriesForecast::Point;

constexpr int kChartRows = 12;

class Chart {
 public:
  Chart(const v1::SeriesForecast& forecast, std::size_t columns) : cells_(kChartRows, Row(columns, " ")) {
    const Point& last = *forecast.points().rbegin();
    start_ = forecast.points(0).time();
    end_ = last.time() + (last.alert() ? std::min(last.seconds_to_threshold(), last.time() - start_) : 0);
    low_ = high_ = last.threshold_bytes();
    for (const Point& point : forecast.points()) {
      low_ = std::min(low_, point.available_bytes());
      high_ = std::max(high_, point.available_bytes());
    }
    for (Span& cell : cells_[row_of(static_cast<double>(last.threshold_bytes()))]) cell = {"─", Ink::kDim};
    for (std::size_t step = 1; end_ > last.time() && step <= columns; ++step) {
      const double ahead = (end_ - last.time()) * static_cast<double>(step) / static_cast<double>(columns);
      const auto room = static_cast<double>(last.available_bytes() - last.threshold_bytes());
      plot(last.time() + ahead,
           static_cast<double>(last.available_bytes()) - room * ahead / last.seconds_to_threshold(),
           {"·", Ink::kYellow});
    }
    for (const Point& point : forecast.points()) {
      plot(point.time(), static_cast<double>(point.available_bytes()),
           point.alert() ? Span("!", Ink::kRed) : Span("•"));
    }
  }

  void draw(std::int64_t threshold, Page& page) const {
    for (std::size_t row = 0; row < cells_.size(); ++row) {
      const bool at_line = row == row_of(static_cast<double>(threshold));
      const std::string label = at_line                    ? format_bytes(threshold)
                                : row == 0                 ? format_bytes(high_)
                                : row + 1 == cells_.size() ? format_bytes(low_)
                                                           : "";
      Row spans{{fmt::format("{:>11} │", label), Ink::kDim}};
      spans.insert(spans.end(), cells_[row].begin(), cells_[row].end());
      page.line(spans);
    }
    page.line({{fmt::format("{:13}{}{:>{}}", "", format_instant(from_unix(start_)), format_instant(from_unix(end_)),
                            cells_[0].size() - 20),
                Ink::kDim}});
    page.line({{fmt::format("{:13}• free space  ! alert  · forecast  ─ threshold", ""), Ink::kDim}});
  }

 private:
  static std::size_t place(double share, std::size_t count) {
    return static_cast<std::size_t>(std::lround(std::clamp(share, 0.0, 1.0) * static_cast<double>(count - 1)));
  }

  std::size_t row_of(double bytes) const {
    return place((static_cast<double>(high_) - bytes) / std::max(static_cast<double>(high_ - low_), 1.0), kChartRows);
  }

  void plot(double time, double bytes, Span mark) {
    cells_[row_of(bytes)][place((time - start_) / std::max(end_ - start_, 1e-3), cells_[0].size())] = std::move(mark);
  }

  std::vector<Row> cells_;
  double start_ = 0;
  double end_ = 0;
  std::int64_t low_ = 0;
  std::int64_t high_ = 0;
};

}  // namespace

void render_forecast(const v1::SeriesForecast& forecast, Seconds horizon, Page& page) {
  const Point& last = *forecast.points().rbegin();
  std::string outlook = "Nothing lasting is heading for the threshold.";
  if (last.available_bytes() < last.threshold_bytes()) {
    outlook = "The threshold is met.";
  } else if (last.has_seconds_to_threshold()) {
    outlook = fmt::format(
        "At this pace, {}/s, the threshold is met {}.",
        format_bytes(std::llround(std::clamp(last.rate_per_second(), -1e15, 1e15))),
        describe_time_left(last.seconds_to_threshold(),
                           last.has_earliest_seconds() ? std::optional(last.earliest_seconds()) : std::nullopt,
                           last.has_latest_seconds() ? std::optional(last.latest_seconds()) : std::nullopt));
  } else if (last.alert()) {
    outlook = "Growth has paused close to the threshold.";
  }
  page.heading(
      {last.alert() ? Span(last.steady() ? "ALERT, steady" : "ALERT", Ink::kRed) : Span("No alert", Ink::kGreen),
       "  " + outlook});
  const auto first = std::ranges::find_if(forecast.points(), &Point::alert);
  page.line({{fmt::format(
                  "{} of {} alert with a horizon of {}{}.", std::ranges::count_if(forecast.points(), &Point::alert),
                  count_of(forecast.points_size(), "row"), format_duration(horizon),
                  first == forecast.points().end() ? "" : ", the first at " + format_instant(from_unix(first->time()))),
              Ink::kDim}});
  page.line({});
  Chart(forecast, std::max<std::size_t>(page.width() - 28, 44)).draw(last.threshold_bytes(), page);
}

}  // namespace headroom

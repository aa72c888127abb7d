#include "analysis/forecast/trend_floor.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace headroom::trend {
namespace {

constexpr double kRememberedSeconds = 6 * 3600;
// The next low may be well below the last. Only this share of the room that it left is new ground.
constexpr double kNewGround = 0.4;

struct Release {
  std::size_t trough = 0;
  std::size_t peak = 0;
};

// The latest rise of more than `min_size` that ends at or before sample `from`.
std::optional<Release> previous_release(Series history, std::size_t from, double min_size) {
  std::size_t peak = from;
  std::size_t i = from;
  while (history[peak].available - history[i].available <= min_size) {
    if (i == 0) return std::nullopt;
    if (history[--i].available > history[peak].available) peak = i;
  }
  std::size_t trough = i;
  while (i > 0 && history[i].available - history[trough].available <= min_size) {
    if (history[--i].available < history[trough].available) trough = i;
  }
  return Release{.trough = trough, .peak = peak};
}

// A reading within two intervals of the threshold may have met it, and been relieved, before the next.
bool ended_in_pressure(Series history, std::size_t at, double threshold) {
  const double room = history[at].available - threshold;
  return room < 0 ||
         (at > 0 && at + 1 < history.size() && room < 2 * (history[at - 1].available - history[at].available) &&
          history[at + 1].available - threshold > 20 * room);
}

double fall_before(Series history, const Sample& sample, double seconds) {
  return available_at(history, sample.time_seconds - seconds) - sample.available;
}

// The least room at a trough before the window, from which the series rose again. A trough that pressure followed
// within a horizon was a step on the way down, and is no evidence of safety.
std::optional<double> least_safe_room(Series history, double window_seconds, bool even, const TrendQuery& query) {
  const Sample& now = history.back();
  const double rise = kNewGround * (now.available - query.threshold);
  const double fall = fall_before(history, now, window_seconds / 2);
  std::optional<double> least;
  double pressure_at = std::numeric_limits<double>::infinity();
  std::size_t later = history.size();
  for (auto release = previous_release(history, history.size() - 1, rise); release;
       release = previous_release(history, release->trough, rise)) {
    const Sample& trough = history[release->trough];
    const double age = now.time_seconds - trough.time_seconds;
    if (age > kRememberedSeconds) break;
    while (later > release->trough) {
      if (ended_in_pressure(history, --later, query.threshold)) pressure_at = history[later].time_seconds;
    }
    if (age < window_seconds || pressure_at - trough.time_seconds < query.horizon.count()) continue;
    if (even && std::abs(fall_before(history, trough, window_seconds / 2) - fall) > fall / 2) continue;
    least = std::min(least.value_or(trough.available - query.threshold), trough.available - query.threshold);
  }
  return least;
}

}  // namespace

bool is_familiar(Series history, double window_seconds, bool even, const TrendQuery& query) {
  const Sample& now = history.back();
  const double room = now.available - query.threshold;
  const auto floor = room > 0 ? least_safe_room(history, window_seconds, even, query) : std::nullopt;
  if (!floor) return false;
  const bool turning =
      now.available > std::ranges::min(last_seconds(history, window_seconds), {}, &Sample::available).available;
  return turning || room > kNewGround * *floor;
}

}  // namespace headroom::trend

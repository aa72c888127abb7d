#include "analysis/forecast/trend_floor.h"

#include <algorithm>
#include <limits>

#include "analysis/forecast/trend_cycles.h"

namespace headroom::trend {
namespace {

constexpr double kRememberedSeconds = 6 * 3600;
// The next low may be well below the last. Only this share of the room that it left is new ground.
constexpr double kNewGround = 0.25;

// The least room at a trough before `before`, from which the series rose by more than `rise`. A trough that pressure
// followed within a horizon was a step on the way down, and is no evidence of safety.
std::optional<double> least_safe_room(Series history, double before, double rise, const TrendQuery& query) {
  std::optional<double> least;
  double pressure_at = std::numeric_limits<double>::infinity();
  std::size_t later = history.size();
  for (auto release = previous_release(history, history.size() - 1, rise); release;
       release = previous_release(history, release->trough, rise)) {
    const Sample& trough = history[release->trough];
    if (history.back().time_seconds - trough.time_seconds > kRememberedSeconds) break;
    while (later > release->trough) {
      if (ended_in_pressure(history, --later, query.threshold)) pressure_at = history[later].time_seconds;
    }
    if (trough.time_seconds > before || pressure_at - trough.time_seconds < query.horizon.count()) continue;
    least = std::min(least.value_or(trough.available - query.threshold), trough.available - query.threshold);
  }
  return least;
}

}  // namespace

bool is_familiar(Series history, double window_seconds, const TrendQuery& query) {
  const Sample& now = history.back();
  const double room = now.available - query.threshold;
  const auto floor =
      room > 0 ? least_safe_room(history, now.time_seconds - window_seconds, kNewGround * room, query) : std::nullopt;
  if (!floor) return false;
  const bool turning =
      now.available > std::ranges::min(last_seconds(history, window_seconds), {}, &Sample::available).available;
  return turning || room > kNewGround * *floor;
}

// Two thirds of the room gone in three horizons leaves, at that pace, a horizon and a half.
bool has_broken_floor(Series history, const TrendQuery& query, double slack) {
  const Sample& now = history.back();
  const double before = now.time_seconds - 3 * query.horizon.count();
  std::optional<double> floor;
  for (const Sample& each : last_seconds(history, kRememberedSeconds)) {
    if (each.time_seconds <= before)
      floor = std::min(floor.value_or(each.available - query.threshold), each.available - query.threshold);
  }
  return floor > 0 && now.available - query.threshold < slack * *floor / 3 &&
         least_safe_room(history, before, *floor / 2, query);
}

}  // namespace headroom::trend

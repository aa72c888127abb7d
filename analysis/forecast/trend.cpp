// Turns lasting growth into an alarm, and decides when a raised alarm may clear. See docs/forecast.md.
#include "analysis/forecast/trend.h"

#include <algorithm>
#include <cmath>

#include "analysis/forecast/trend_growth.h"
#include "analysis/forecast/trend_series.h"
#include "analysis/forecast/trend_steady.h"

namespace headroom {
namespace {

using trend::Growth;
using trend::Series;

// Without lasting growth, the rate shown is the typical one over kRateSeconds, once kMinRateSeconds are known.
constexpr double kMinRateSeconds = 60;
constexpr double kRateSeconds = 300;

// A raised alarm also holds on the plain average of this much recent time, which carries it over a hesitation or a
// step of the clock.
constexpr double kHoldSeconds = 60;
// An interval of this many times the one before is an outage or a jump of the clock, and says nothing about whether the
// growth stopped.
constexpr double kGapRatio = 4;

// A disk is as good as full when its room is this share of the most that it had in the last hour, or this share of the
// highest reading remembered. The first lapses, so that a disk that settles with a usable margin is let go.
constexpr double kFullShareOfRecentRoom = 0.1;
constexpr double kRecentRoomSeconds = 3600;
constexpr double kFullShareOfHighestReading = 0.015;

bool is_nearly_full(Series envelope, double threshold) {
  const double recent_room = trend::last_seconds(envelope, kRecentRoomSeconds).front().available - threshold;
  return envelope.back().available - threshold <=
         std::max(kFullShareOfRecentRoom * recent_room, kFullShareOfHighestReading * envelope.front().available);
}

// Growth at the recent average. It proves nothing, and serves only to keep up an alarm that is already raised.
std::optional<Growth> recent_growth(Series envelope, double room) {
  double seconds = 0;
  double consumed = 0;
  double fastest = 0;
  for (std::size_t i = envelope.size() - 1; i > 0 && seconds < kHoldSeconds; --i) {
    const double interval = envelope[i].time_seconds - envelope[i - 1].time_seconds;
    const double before = i > 1 ? envelope[i - 1].time_seconds - envelope[i - 2].time_seconds : interval;
    if (interval > std::max(kHoldSeconds, kGapRatio * before)) continue;
    const double fall = envelope[i - 1].available - envelope[i].available;
    seconds += interval;
    consumed += fall;
    fastest = std::max(fastest, consumed / seconds);
  }
  if (consumed <= 0) return std::nullopt;
  const double rate = consumed / seconds;
  return Growth{.per_second = rate,
                .seconds_to_threshold = room / rate,
                .earliest_seconds = room / fastest,
                .latest_seconds = std::nullopt};
}

bool is_due(const std::optional<Growth>& growth, double seconds) {
  return growth && growth->seconds_to_threshold <= seconds;
}

std::optional<double> typical_rate(Series history) {
  const double span = trend::span_seconds(history);
  if (span < kMinRateSeconds) return std::nullopt;
  return trend::median(trend::part_rates(history, std::min(span, kRateSeconds)));
}

// The pace of the last 45 s, if that was steady and is another than `usual`. Noise is not steady.
std::optional<double> changed_pace(Series history, double usual) {
  constexpr double kPaceSeconds = 45;
  if (history.size() < 4 || trend::span_seconds(history) < kPaceSeconds) return std::nullopt;
  const double third = std::max(kPaceSeconds, trend::span_seconds(history.last(4))) / 3;
  const auto ago = [&](double thirds) {
    return trend::available_at(history, history.back().time_seconds - thirds * third);
  };
  const auto [slowest, fastest] =
      std::minmax({(ago(3) - ago(2)) / third, (ago(2) - ago(1)) / third, (ago(1) - ago(0)) / third});
  const double pace = (ago(3) - ago(0)) / (3 * third);
  const double change = std::abs(pace - usual);
  return fastest - slowest < change && change > 0.1 * std::abs(pace) ? std::optional(pace) : std::nullopt;
}

// Growth in steps alternates between a pace above its average and none. Neither says where it is heading.
bool is_step_or_pause(double pace, const Growth& growth) {
  return growth.in_steps && (pace > growth.per_second || pace < growth.per_second / 10);
}

}  // namespace

Trend forecast_trend(std::span<const Sample> history, const TrendQuery& query) {
  if (history.empty()) return {};
  const double available = history.back().available;
  const double room = available - query.threshold;
  Trend result{.room = room};

  std::optional<Growth> growth;
  const bool has_fallen = std::ranges::any_of(history, [&](const Sample& old) { return old.available > available; });
  if (has_fallen || query.was_alerting) {
    const std::vector<Sample> envelope = trend::retained_envelope(history);
    growth = trend::find_lasting_growth(history, envelope, query);
    if (query.was_alerting) {
      const double clear_seconds = trend::kClearHorizons * query.horizon.count();
      if (!is_due(growth, clear_seconds)) {
        if (const auto recent = recent_growth(envelope, room); is_due(recent, clear_seconds)) growth = recent;
      }
      result.alert = is_due(growth, clear_seconds) || is_nearly_full(envelope, query.threshold);
    } else {
      result.alert = is_due(growth, query.horizon.count()) && growth->proven;
    }
  }

  result.consumption_per_second = growth ? growth->per_second : typical_rate(history);
  const auto pace =
      result.consumption_per_second ? changed_pace(history, *result.consumption_per_second) : std::nullopt;
  if (pace && !(growth && is_step_or_pause(*pace, *growth))) {
    result.consumption_per_second = pace;
    growth = growth && *pace > 0 ? std::optional(Growth{*pace, room / *pace, room / *pace}) : std::nullopt;
  }
  if (room < 0) {  // Strictly, as the kubelet compares.
    result.alert = true;
    result.time_left = result.earliest = result.latest = 0s;
  } else if (growth) {
    result.time_left = Seconds(growth->seconds_to_threshold);
    result.earliest = Seconds(growth->earliest_seconds);
    if (growth->latest_seconds) result.latest = Seconds(*growth->latest_seconds);
  }
  result.steady = result.alert && (room > 0 ? trend::is_steady_fill(history, query) : query.was_steady);
  return result;
}

}  // namespace headroom

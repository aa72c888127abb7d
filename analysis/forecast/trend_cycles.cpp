#include "analysis/forecast/trend_cycles.h"

#include <algorithm>
#include <array>
#include <optional>

namespace headroom::trend {
namespace {

// A rise counts as the end of a tooth if it gives back this share of the growth under judgement.
constexpr double kMinReleaseShare = 0.5;
// Teeth differ: the present one may last this many periods, and go deeper by this share of their height.
constexpr double kMaxToothPeriods = 1.5;
constexpr double kDepthTolerance = 0.2;
// Halfway through its period a tooth is this far, at least, from both its top and its bottom. Large writes that were
// later deleted are not, and must not excuse a steady fill that follows them.
constexpr double kMidToothClearance = 0.15;
// Dips recur if the shallowest part's is this share of the deepest part's.
constexpr double kRecurringDipShare = 0.3;

}  // namespace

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

bool is_harmless_tooth(Series history, double window_seconds, double threshold) {
  const Sample& now = history.back();
  const Sample highest = std::ranges::max(last_seconds(history, window_seconds), {}, &Sample::available);
  const double min_size = kMinReleaseShare * (highest.available - now.available);

  // One release may have been a person tidying up. Two make a pattern.
  const auto last = previous_release(history, history.size() - 1, min_size);
  if (!last) return false;
  const auto earlier = previous_release(history, last->trough, min_size);
  if (!earlier) return false;

  const Sample& top = history[earlier->peak];
  const Sample& bottom = history[last->trough];
  const double period = history[last->peak].time_seconds - top.time_seconds;
  if (now.time_seconds - history[last->peak].time_seconds > kMaxToothPeriods * period) return false;

  const double height = top.available - bottom.available;
  const double midway = available_at(history, top.time_seconds + period / 2);
  if (std::min(top.available - midway, midway - bottom.available) < kMidToothClearance * height) return false;

  // Troughs that sink are a leak under the sawtooth, and troughs below the line were evictions.
  const double earlier_bottom = history[earlier->trough].available;
  const double next_bottom = std::min(earlier_bottom, 2 * bottom.available - earlier_bottom);
  if (next_bottom <= threshold || ended_in_pressure(history, last->trough, threshold)) return false;
  return now.available >= next_bottom - std::min(kDepthTolerance * height, (next_bottom - threshold) / 2);
}

double leading_level(Series history, double window_seconds) {
  const Sample& now = history.back();
  double highest = now.available;
  double latest_trough = now.available;
  std::array<double, kParts> dips{};
  auto sample = history.rbegin();
  for (std::size_t part = 0; part < kParts; ++part) {
    const double start = now.time_seconds - window_seconds * static_cast<double>(part + 1) / kParts;
    for (; sample != history.rend() && sample->time_seconds >= start; ++sample) {
      highest = std::max(highest, sample->available);
      dips[part] = std::max(dips[part], highest - sample->available);
      if (part == 0) latest_trough = std::min(latest_trough, sample->available);
    }
    if (dips[part] == 0) return now.available;
  }
  const auto [shallowest, deepest] = std::ranges::minmax(dips);
  return shallowest >= kRecurringDipShare * deepest ? latest_trough : now.available;
}

}  // namespace headroom::trend

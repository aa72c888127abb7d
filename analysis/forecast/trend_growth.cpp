#include "analysis/forecast/trend_growth.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "analysis/forecast/trend_floor.h"

namespace headroom::trend {
namespace {

// Close enough that some window's parts match the period of a leak that comes in steps.
constexpr double kWindowRatio = 1.2;
// The longest window is the greatest of these three.
constexpr double kLongestWindowSeconds = 4 * 3600;
constexpr double kLongestWindowHorizons = 4;
constexpr double kLongestWindowIntervals = 16;
// Interpolation spreads a write over the intervals that it touches, so a window must be this many times its widest
// interval, or a gap could fill its parts. Three do, with even parts, where one write can touch only two.
constexpr double kMinIntervals = 4;
constexpr double kMinSparseIntervals = 3;

// A build job can write for about this long. A shorter window could be one burst with its edges, so its slowest part
// must also keep up with the median one.
constexpr double kBurstSeconds = 180;
constexpr double kMinBurstEvenness = 0.6;

// How many of its own lengths a window may be extrapolated; linear between the rows. Equivalently, growth as short as
// a burst must have used 44% of the room, five minutes of it 25%, and three hours 9%.
struct Reach {
  double window_seconds;
  double lengths;
};
constexpr Reach kReach[] = {{kBurstSeconds, 1.25}, {300, 3}, {3600, 4}, {3 * 3600, 10}};
// Further off than this many lengths, the growth may as well be noise, and not even a time is given.
constexpr double kMaxReportedLengths = 1000;

// A part faster than this multiple of the slowest holds a burst, which the estimate leaves out.
constexpr double kMaxRateOverSustained = 1.5;

// A pause is the time taken to consume what the window's rate would in kProgressSeconds. Growth has stopped once the
// present pause outlasts both kMinStopSeconds and, by the given factor, every earlier one.
constexpr double kProgressSeconds = 30;
constexpr double kMinStopSeconds = 60;
constexpr double kStopPauseFactor = 1.5;

// Even a perfectly steady past does not promise a steady future: the range allows for this much change of rate.
constexpr double kRateAllowance = 0.15;

struct Window {
  double seconds = 0;
  double intervals = 0;  // how many of its widest interval it holds
  PartRates rates{};
  double sustained = 0;  // the lowest of `rates`
  double room = 0;
  bool proven = false;
};

struct Pauses {
  double present_seconds = 0;
  double longest_earlier_seconds = 0;
};

double reach_seconds(double window_seconds) {
  Reach below = kReach[0];
  if (window_seconds <= below.window_seconds) return window_seconds * below.lengths;
  for (const Reach& above : kReach) {
    if (window_seconds <= above.window_seconds) {
      const double share = (window_seconds - below.window_seconds) / (above.window_seconds - below.window_seconds);
      return window_seconds * std::lerp(below.lengths, above.lengths, share);
    }
    below = above;
  }
  return window_seconds * below.lengths;
}

// A warm-up slows geometrically, and the sum of that series is all that it will still consume. The first part is left
// out, since the growth may have begun inside it.
bool levels_off(const Window& window) {
  static_assert(kParts == 5);
  const PartRates& rates = window.rates;
  if (std::max(rates[3], rates[4]) >= std::min(rates[1], rates[2])) return false;
  const double later = rates[3] + rates[4];
  const double ratio = later / (rates[1] + rates[2]);
  return later * (window.seconds / kParts) * ratio / (1 - ratio) < window.room;
}

// Load that comes and goes is ragged. Growth as even as a clock is one writer's.
// Each part must have been measured, since interpolation makes anything even.
bool is_even(const Window& window) {
  return window.intervals >= kMinIntervals * kParts &&
         window.sustained >= (1 - kRateAllowance) * std::ranges::max(window.rates);
}

Pauses measure_pauses(Series envelope, const Window& window) {
  const Series samples = last_seconds(envelope, window.seconds);
  const double progress = window.sustained * kProgressSeconds;
  Pauses pauses;
  bool is_present = true;
  Sample end = samples.back();
  for (std::size_t i = samples.size() - 1; i-- > 0;) {
    if (samples[i].available - end.available < progress) continue;
    // The interval that completed the progress is not counted, or sparse samples would look like pauses.
    const double seconds = end.time_seconds - samples[i + 1].time_seconds;
    double& slot = is_present ? pauses.present_seconds : pauses.longest_earlier_seconds;
    slot = std::max(slot, seconds);
    is_present = false;
    end = samples[i];
  }
  return pauses;
}

bool has_stopped(const Pauses& pauses) {
  return pauses.present_seconds > std::max(kMinStopSeconds, kStopPauseFactor * pauses.longest_earlier_seconds);
}

// The windows that consumed something in every part, shortest first.
std::vector<Window> growing_windows(Series history, Series envelope, const TrendQuery& query) {
  const double now = history.back().time_seconds;
  const double longest =
      std::min(span_seconds(history), std::max({kLongestWindowSeconds, kLongestWindowHorizons * query.horizon.count(),
                                                kLongestWindowIntervals * span_seconds(history.last(2))}));
  std::vector<Window> windows;
  std::size_t first = history.size() - 1;
  double widest_interval = 0;
  for (double seconds = kShortestWindowSeconds; seconds <= longest && std::isfinite(seconds); seconds *= kWindowRatio) {
    for (; first > 0 && history[first].time_seconds > now - seconds; --first) {
      widest_interval = std::max(widest_interval, history[first].time_seconds - history[first - 1].time_seconds);
    }
    const double intervals = seconds / widest_interval;
    if (intervals < (widest_interval < kLargeWriteSeconds ? kMinIntervals : kMinSparseIntervals)) continue;

    Window window{.seconds = seconds, .intervals = intervals, .rates = part_rates(envelope.subspan(first), seconds)};
    window.sustained = std::ranges::min(window.rates);
    if (window.sustained <= 0) continue;
    const bool may_be_burst = seconds < kBurstSeconds || intervals < kMinIntervals;
    if (may_be_burst && window.sustained < kMinBurstEvenness * median(window.rates)) continue;

    window.room = std::max(0.0, history.back().available - query.threshold);
    const double seconds_left = window.room / window.sustained;
    window.proven = seconds_left <= reach_seconds(seconds);
    if (window.proven || (!may_be_burst && seconds_left <= kMaxReportedLengths * seconds)) windows.push_back(window);
  }
  return windows;
}

// Proven windows first, the most urgent leading. Of the rest the longest leads, having the least far to extrapolate.
bool takes_precedence(const Window& a, const Window& b) {
  if (a.proven != b.proven) return a.proven;
  return a.proven ? a.room / a.sustained < b.room / b.sustained : a.seconds > b.seconds;
}

// The mean of the parts, bursts left out; but growth that speeds up in every part will not fall back to its mean.
double expected_rate(const Window& window) {
  const double cap = kMaxRateOverSustained * window.sustained;
  if (std::ranges::is_sorted(window.rates) && window.rates.back() <= cap) return window.rates.back();
  double sum = 0;
  double count = 0;
  for (const double rate : window.rates) {
    if (rate > cap) continue;
    sum += rate;
    ++count;
  }
  return sum / count;
}

Growth extrapolate(const Window& window, const Pauses& pauses) {
  const double rate = expected_rate(window);
  const double fastest = std::ranges::max(window.rates) * (1 + kRateAllowance);
  const double slowest = window.sustained * (1 - kRateAllowance);
  // Growth that comes in steps crosses up to one pause before or after its average does.
  const double pause = pauses.longest_earlier_seconds;
  Growth growth{.per_second = rate,
                .seconds_to_threshold = window.room / rate,
                .earliest_seconds = std::max(0.0, window.room / fastest - pause),
                .latest_seconds = std::nullopt,
                .proven = window.proven,
                .in_steps = pause > kProgressSeconds};
  if (window.proven) growth.latest_seconds = window.room / slowest + pause;
  return growth;
}

}  // namespace

std::optional<Growth> find_lasting_growth(Series history, Series envelope, const TrendQuery& query) {
  if (history.size() < 2) return std::nullopt;
  std::vector<Window> windows = growing_windows(history, envelope, query);
  std::ranges::sort(windows, takes_precedence);
  for (const Window& window : windows) {
    if (levels_off(window)) continue;
    const Pauses pauses = measure_pauses(envelope, window);
    if (has_stopped(pauses)) continue;
    if (!query.was_alerting && window.proven && is_familiar(history, window.seconds, is_even(window), query)) continue;
    return extrapolate(window, pauses);
  }
  return std::nullopt;
}

}  // namespace headroom::trend

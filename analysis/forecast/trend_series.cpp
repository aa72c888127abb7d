#include "analysis/forecast/trend_series.h"

#include <algorithm>

namespace headroom::trend {
namespace {

Series::iterator first_after(Series series, double time_seconds) {
  return std::ranges::upper_bound(series, time_seconds, {}, &Sample::time_seconds);
}

}  // namespace

std::vector<Sample> retained_envelope(Series history) {
  std::vector<Sample> envelope(history.begin(), history.end());
  double highest = history.back().available;
  for (auto sample = envelope.rbegin(); sample != envelope.rend(); ++sample) {
    highest = std::max(highest, sample->available);
    sample->available = highest;
  }
  return envelope;
}

double available_at(Series series, double time_seconds) {
  const auto after = first_after(series, time_seconds);
  if (after == series.begin()) return series.front().available;
  if (after == series.end()) return series.back().available;
  const Sample& before = *(after - 1);
  const double share = (time_seconds - before.time_seconds) / (after->time_seconds - before.time_seconds);
  return before.available + share * (after->available - before.available);
}

Series last_seconds(Series series, double seconds) {
  const auto after = first_after(series, series.back().time_seconds - seconds);
  return {after == series.begin() ? after : after - 1, series.end()};
}

PartRates part_rates(Series series, double window_seconds) {
  const double part_seconds = window_seconds / kParts;
  const double now = series.back().time_seconds;
  PartRates rates{};
  double before = available_at(series, now - window_seconds);
  for (std::size_t part = 0; part < kParts; ++part) {
    const double after = available_at(series, now - part_seconds * static_cast<double>(kParts - 1 - part));
    rates[part] = (before - after) / part_seconds;
    before = after;
  }
  return rates;
}

double median(PartRates rates) {
  std::ranges::sort(rates);
  return rates[kParts / 2];
}

}  // namespace headroom::trend

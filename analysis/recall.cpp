#include "analysis/recall.h"

#include "model/snapshot.h"

namespace headroom {
namespace {

constexpr double kRateSpacingSeconds = 15;
constexpr double kRateWindowSeconds = 120;
constexpr double kShortestRateSeconds = 8;
// A signal's history outlives a failure of its source for this long.
constexpr double kSignalGraceSeconds = 1800;

std::vector<Sample> samples_of(const v1::History::Series& series) {
  std::vector<Sample> samples;
  const int size = std::min(series.times_size(), series.values_size());
  samples.reserve(static_cast<std::size_t>(size) + 1);
  for (int i = 0; i < size; ++i) samples.push_back({series.times(i), series.values(i)});
  return samples;
}

void store(const std::vector<Sample>& samples, v1::History::Series& series) {
  series.Clear();
  series.mutable_times()->Reserve(static_cast<int>(samples.size()));
  series.mutable_values()->Reserve(static_cast<int>(samples.size()));
  for (const Sample& sample : samples) {
    series.add_times(sample.time_seconds);
    series.add_values(sample.available);
  }
}

}  // namespace

Recall::Recall(const v1::Snapshot& snapshot)
    : past_(snapshot.history()),
      now_(to_seconds(snapshot.time())),
      continuous_(snapshot.origin() == v1::Snapshot::AGENT) {}

const v1::History::Series& Recall::earlier(const std::string& key) const {
  const auto found = past_.series().find(key);
  return found == past_.series().end() ? v1::History::Series::default_instance() : found->second;
}

Trend Recall::follow(const std::string& key, double available, double threshold, double horizon_seconds) {
  std::vector<Sample> samples = samples_of(earlier(key));
  append_sample(samples, {now_, available});
  const Trend trend = forecast_trend(samples, {threshold, horizon_seconds, earlier(key).alerting()});
  v1::History::Series& series = (*next_.mutable_series())[key];
  store(samples, series);
  series.set_alerting(trend.alert);
  return trend;
}

std::optional<double> Recall::rate(const std::string& key, double value) {
  std::vector<Sample> samples = samples_of(earlier(key));
  std::erase_if(samples, [&](const Sample& each) {
    // One earlier sample stays however old it is, for agents that sample seldom.
    const bool stale = now_ - each.time_seconds > kRateWindowSeconds && &each != &samples.back();
    return stale || each.time_seconds > now_;
  });
  std::optional<double> rate;
  if (!samples.empty() && now_ - samples.front().time_seconds >= kShortestRateSeconds) {
    rate = (value - samples.front().available) / (now_ - samples.front().time_seconds);
  }
  if (samples.empty() || now_ - samples.back().time_seconds >= kRateSpacingSeconds) samples.push_back({now_, value});
  store(samples, (*next_.mutable_series())[key]);
  return rate;
}

double Recall::held_for(const std::string& key) {
  const auto found = past_.first_seen().find(key);
  const double since = found == past_.first_seen().end() ? now_ : std::min(found->second, now_);
  (*next_.mutable_first_seen())[key] = since;
  return now_ - since;
}

bool Recall::lasted(const std::string& key, double seconds) { return held_for(key) >= seconds || !continuous_; }

v1::History Recall::finish() {
  for (const auto& [key, series] : past_.series()) {
    if (!key.starts_with("signal/") || next_.series().contains(key) || series.times().empty()) continue;
    if (now_ - *series.times().rbegin() < kSignalGraceSeconds) (*next_.mutable_series())[key] = series;
  }
  return std::move(next_);
}

v1::Forecast to_forecast(const Trend& trend) {
  v1::Forecast forecast;
  forecast.set_alert(trend.alert);
  if (trend.consumption_per_second) forecast.set_rate_per_second(*trend.consumption_per_second);
  if (trend.seconds_to_threshold) forecast.set_seconds_to_threshold(*trend.seconds_to_threshold);
  if (trend.earliest_seconds) forecast.set_earliest_seconds(*trend.earliest_seconds);
  if (trend.latest_seconds) forecast.set_latest_seconds(*trend.latest_seconds);
  return forecast;
}

void shift_history(v1::History& history, double seconds) {
  for (auto& [key, series] : *history.mutable_series()) {
    for (double& time : *series.mutable_times()) time += seconds;
  }
  for (auto& [key, since] : *history.mutable_first_seen()) since += seconds;
}

}  // namespace headroom

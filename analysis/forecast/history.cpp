#include "analysis/forecast/history.h"

#include "model/snapshot.h"

namespace headroom {
namespace {

constexpr double kRateSpacingSeconds = 15;
constexpr double kRateWindowSeconds = 120;
constexpr double kShortestRateSeconds = 8;
// A signal's history outlives a failure of its source for this long.
constexpr Seconds kSignalGrace = 30min;

// state.json has these, so they never change.
constexpr Spellings<Topic, 19> kTopicNames{{"signal", "limit", "memory", "bytes", "inodes", "overhead", "cpu", "peak",
                                            "room", "tally", "finding", "unplaced", "soft", "reclaim", "met", "evicted",
                                            "evictions", "unlisted", "held"}};

bool is_about(std::string_view key, Topic topic) { return key.substr(0, key.find('/')) == kTopicNames[topic]; }

// A history can come from a file.
std::int64_t as_amount(double value) { return value > 0 ? static_cast<std::int64_t>(std::min(value, 0x1p60)) : 0; }

void store(std::span<const Sample> samples, v1::History::Series& series) {
  series.Clear();
  series.mutable_times()->Reserve(static_cast<int>(samples.size()));
  series.mutable_values()->Reserve(static_cast<int>(samples.size()));
  for (const Sample& sample : samples) {
    series.add_times(sample.time_seconds);
    series.add_values(sample.available);
  }
}

}  // namespace

std::vector<Sample> samples_of(const v1::History::Series& series) {
  std::vector<Sample> samples;
  const int size = std::min(series.times_size(), series.values_size());
  samples.reserve(static_cast<std::size_t>(size) + 1);
  for (int i = 0; i < size; ++i) samples.push_back({series.times(i), series.values(i)});
  return samples;
}

std::string HistoryKey::str() const { return kTopicNames[topic] + (subject.empty() ? "" : "/" + subject); }

HistoryTracker::HistoryTracker(const v1::Snapshot& snapshot)
    : past_(snapshot.history()),
      now_(to_instant(snapshot.time())),
      continuous_(snapshot.origin() == v1::Snapshot::AGENT) {
  for (const auto& [kind, suspect] : past_.suspects()) suspects_[kind] = Incident::of(suspect);
  for (const v1::Incident& each : past_.incidents()) incidents_.push_back(Incident::of(each));
  memory_events() = past_.memory_events();
  oom_kills() = past_.oom_kills();
  holdings() = past_.holdings();
  pasts() = past_.pasts();
  // One from before a long gap is no point of comparison.
  const bool after_gap = past_.first_seen().empty();
  for (const auto& [key, both] : past_.baselines()) {
    if (now_ - from_unix(both.newer().time()) < (after_gap ? 30min : Seconds(24h)))
      (*next_.mutable_baselines())[key] = both;
  }
}

bool HistoryTracker::baseline_due(const std::string& key, Instant at) const {
  const auto found = next_.baselines().find(key);
  return found == next_.baselines().end() || at - from_unix(found->second.newer().time()) >= 5min;
}

const v1::History::Baseline& HistoryTracker::baseline(const std::string& key, const v1::History::Baseline& now,
                                                      bool held) {
  const bool due = baseline_due(key, from_unix(now.time()));
  v1::History::Baselines& both = (*next_.mutable_baselines())[key];
  if (!both.has_older()) *both.mutable_older() = *both.mutable_newer() = now;
  if (due && !held) both.mutable_older()->Swap(both.mutable_newer());
  if (due) *both.mutable_newer() = now;
  return both.older();
}

const v1::History::Series& HistoryTracker::earlier(const HistoryKey& key) const {
  const auto found = past_.series().find(key.str());
  return found == past_.series().end() ? v1::History::Series::default_instance() : found->second;
}

void HistoryTracker::remember(const HistoryKey& key, std::span<const Sample> samples, const Trend& verdict) {
  v1::History::Series& series = (*next_.mutable_series())[key.str()];
  store(samples, series);
  series.set_alerting(verdict.alert);
  series.set_steady(verdict.steady);
}

std::optional<double> HistoryTracker::rate(const HistoryKey& key, Instant at, double value) {
  const double now = unix_seconds(at);
  std::vector<Sample> samples = samples_of(earlier(key));
  std::erase_if(samples, [&](const Sample& each) {
    // One earlier sample stays however old it is, for agents that sample seldom.
    const bool stale = now - each.time_seconds > kRateWindowSeconds && &each != &samples.back();
    return stale || each.time_seconds > now;
  });
  std::optional<double> rate;
  if (!samples.empty() && now - samples.front().time_seconds >= kShortestRateSeconds) {
    rate = (value - samples.front().available) / (now - samples.front().time_seconds);
  }
  if (samples.empty() || now - samples.back().time_seconds >= kRateSpacingSeconds) samples.push_back({now, value});
  remember(key, samples);
  return rate;
}

// Each sample is the highest of a twentieth of the window.
std::int64_t HistoryTracker::peak(const HistoryKey& key, Instant at, std::int64_t value, Seconds window) {
  const double now = unix_seconds(at);
  const double step = window.count() / 20;
  std::vector<Sample> samples = samples_of(earlier(key));
  std::erase_if(samples, [&](const Sample& each) {
    return each.time_seconds > now || now - each.time_seconds > window.count() + step;
  });
  if (samples.empty() || now - samples.back().time_seconds >= step) samples.push_back({now, 0});
  samples.back().available = std::max(samples.back().available, static_cast<double>(value));
  remember(key, samples);
  return as_amount(std::ranges::max(samples, {}, &Sample::available).available);
}

std::optional<std::int64_t> HistoryTracker::previous(const HistoryKey& key, Instant at, std::int64_t value) {
  remember(key, std::array{Sample{unix_seconds(at), static_cast<double>(value)}});
  return earlier(key).values().empty() ? std::nullopt : std::optional(as_amount(earlier(key).values(0)));
}

Instant HistoryTracker::since(const HistoryKey& key, Instant at) {
  const auto found = past_.first_seen().find(key.str());
  const Instant start = found == past_.first_seen().end() ? at : std::min(from_unix(found->second), at);
  (*next_.mutable_first_seen())[key.str()] = unix_seconds(start);
  return start;
}

std::optional<Instant> HistoryTracker::first_seen(const HistoryKey& key) const {
  return held_before(key) ? std::optional(from_unix(past_.first_seen().at(key.str()))) : std::nullopt;
}

void HistoryTracker::keep(Topic topic) {
  for (const auto& entry : past_.first_seen()) {
    if (is_about(entry.first, topic)) next_.mutable_first_seen()->insert(entry);
  }
}

bool HistoryTracker::lasted(const HistoryKey& key, Instant at, Seconds duration) {
  return at - since(key, at) >= duration || !continuous_;
}

int HistoryTracker::tally(const HistoryKey& key, const std::vector<double>& ids, Seconds window) {
  constexpr std::size_t kMostIds = 1000;
  std::vector<Sample> seen = samples_of(earlier(key));
  std::erase_if(seen, [&](const Sample& each) { return now_ - from_unix(each.time_seconds) > window; });
  for (const double id : ids) {
    if (seen.size() >= kMostIds || std::ranges::count(seen, id, &Sample::available) > 0) continue;
    seen.push_back({std::max(unix_seconds(now_), seen.empty() ? 0 : seen.back().time_seconds + 1e-3), id});
  }
  remember(key, seen);
  return static_cast<int>(seen.size());
}

v1::History HistoryTracker::finish() {
  for (const auto& [key, series] : past_.series()) {
    if (next_.series().contains(key) || series.times().empty()) continue;
    const bool in_grace = (is_about(key, Topic::kSignal) || is_about(key, Topic::kRejections)) &&
                          now_ - from_unix(*series.times().rbegin()) < kSignalGrace;
    if (in_grace || is_about(key, Topic::kPeak)) (*next_.mutable_series())[key] = series;
  }
  for (const auto& [kind, suspect] : suspects_) {
    if (!suspect.signal.empty()) (*next_.mutable_suspects())[kind] = suspect.message();
  }
  for (const Incident& each : incidents_) *next_.add_incidents() = each.message();
  return std::move(next_);
}

v1::Forecast to_forecast(const Trend& trend) {
  v1::Forecast forecast;
  forecast.set_alert(trend.alert);
  forecast.set_steady(trend.steady);
  forecast.set_room(as_amount(trend.room));
  if (trend.consumption_per_second) forecast.set_rate_per_second(*trend.consumption_per_second);
  if (trend.time_left) forecast.set_seconds_to_threshold(trend.time_left->count());
  if (trend.earliest) forecast.set_earliest_seconds(trend.earliest->count());
  if (trend.latest) forecast.set_latest_seconds(trend.latest->count());
  return forecast;
}

void shift_history(v1::History& history, Seconds step) {
  for (auto& [key, series] : *history.mutable_series()) {
    for (double& time : *series.mutable_times()) time += step.count();
  }
  for (auto& [key, past] : *history.mutable_pasts()) past.set_time(past.time() + step.count());
  for (auto& [key, since] : *history.mutable_first_seen()) since += step.count();
  for (auto& [key, both] : *history.mutable_baselines()) {
    for (auto* each : {both.mutable_older(), both.mutable_newer()}) each->set_time(each->time() + step.count());
  }
  const auto move = [&](google::protobuf::Timestamp& time) {
    time = to_timestamp(std::max(to_instant(time) + step, Instant()));
  };
  const auto shift = [&](v1::Incident& incident) {
    move(*incident.mutable_started());
    move(*incident.mutable_ended());
  };
  for (v1::OomKill& kill : *history.mutable_oom_kills()) {
    move(*kill.mutable_first());
    move(*kill.mutable_last());
  }
  for (v1::Episode& episode : *history.mutable_timeline()) {
    move(*episode.mutable_started());
    if (episode.has_ended()) move(*episode.mutable_ended());
  }
  std::ranges::for_each(*history.mutable_incidents(), shift);
  for (auto& [key, suspect] : *history.mutable_suspects()) shift(suspect);
}

}  // namespace headroom

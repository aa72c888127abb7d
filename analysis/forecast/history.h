// Joins a Snapshot's readings to its history, and builds the history for the next one.
#pragma once

#include <optional>
#include <string>

#include "analysis/forecast/trend.h"
#include "headroom/v1/report.pb.h"

namespace headroom {

// What is not asked about is forgotten, which bounds the history by what is on the node. Each question comes with the
// time at which its fact was read, so a fact that was not read again adds nothing.
class HistoryTracker {
 public:
  explicit HistoryTracker(const v1::Snapshot& snapshot);

  // Disk that is allocated but `unwritten` is gone from `available`, yet is no growth.
  Trend follow(const std::string& key, Instant at, double available, double threshold, Seconds horizon,
               double unwritten = 0);
  // The change per second over about the last two minutes.
  std::optional<double> rate(const std::string& key, Instant at, double value);
  // The highest value within about `window`.
  std::int64_t peak(const std::string& key, Instant at, std::int64_t value, Seconds window);
  // The value at the last sample.
  std::optional<std::int64_t> previous(const std::string& key, Instant at, std::int64_t value);
  // Notes that something holds, and gives the time from which it has.
  Instant since(const std::string& key, Instant at);
  // Whether it has held long enough. A single reading has no past, and is taken at its word.
  bool lasted(const std::string& key, Instant at, Seconds duration);
  // How many different ids were seen within `window`, up to a few dozen.
  int tally(const std::string& key, const std::vector<double>& ids, Seconds window);
  bool held_before(const std::string& key) const { return past_.first_seen().contains(key); }
  // As of the last sample. It does not note that it still holds.
  std::optional<Instant> first_seen(const std::string& key) const;
  // What held under keys that start so cannot be looked at now, and is not forgotten.
  void keep(std::string_view prefix);

  // The point of comparison, 5 to 10 minutes old. It is renewed only when `baseline_due`, and not while `held`.
  bool baseline_due(const std::string& key, Instant at) const;
  const v1::History::Baseline& baseline(const std::string& key, const v1::History::Baseline& now, bool held);
  v1::Incident& suspect(const std::string& key) { return (*next_.mutable_suspects())[key]; }
  void keep_incidents(const std::vector<v1::Incident>& all) {
    next_.mutable_incidents()->Assign(all.begin(), all.end());
  }
  // Both start as they were.
  auto& memory_events() { return *next_.mutable_memory_events(); }
  auto& oom_kills() { return *next_.mutable_oom_kills(); }

  v1::History finish();

 private:
  const v1::History::Series& earlier(const std::string& key) const;

  const v1::History& past_;
  v1::History next_;
  Instant now_;
  bool continuous_;
};

inline std::string finding_key(std::string_view id, const std::string& pod) {
  return "finding/" + std::string(id) + "/" + pod;
}

v1::Forecast to_forecast(const Trend& trend);

// Moves every time in a history, as after a step of the clock.
void shift_history(v1::History& history, Seconds step);

}  // namespace headroom

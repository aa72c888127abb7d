// Joins a Snapshot's readings to its history, and builds the history for the next one.
#pragma once

#include <optional>
#include <string>

#include "analysis/forecast/trend.h"
#include "headroom/v1/report.pb.h"
#include "model/incident.h"
#include "model/threshold.h"

namespace headroom {

// What a series or a time in the history is about.
enum class Topic {
  kSignal,
  kStorageLimit,
  kMemoryLimit,
  kPodBytes,
  kPodInodes,
  kOverheadCpu,
  kCpuUse,
  kPeak,
  kRoom,
  kRejections,
  kFinding,
  kUnplaced,
  kSoftThresholdMet,
  kReclaiming,
  kPressureMet,
  kEvicted,
  kPodsListed,
  kPodsUnlisted,
  kHeld,
};

struct HistoryKey {
  // As it is stored.
  std::string str() const;

  Topic topic = Topic::kSignal;
  std::string subject;
};

// What is not asked about is forgotten, which bounds the history by what is on the node. Each question comes with the
// time at which its fact was read, so a fact that was not read again adds nothing.
class HistoryTracker {
 public:
  explicit HistoryTracker(const v1::Snapshot& snapshot);

  const v1::History::Series& earlier(const HistoryKey& key) const;
  // Stores a series for the next sample, with the verdict that its hysteresis needs.
  void remember(const HistoryKey& key, std::span<const Sample> samples, const Trend& verdict = {});
  // The change per second over about the last two minutes.
  std::optional<double> rate(const HistoryKey& key, Instant at, double value);
  // The highest value within about `window`.
  std::int64_t peak(const HistoryKey& key, Instant at, std::int64_t value, Seconds window);
  // The value at the last sample.
  std::optional<std::int64_t> previous(const HistoryKey& key, Instant at, std::int64_t value);
  // Notes that something holds, and gives the time from which it has.
  Instant since(const HistoryKey& key, Instant at);
  // Whether it has held long enough. A single reading has no past, and is taken at its word.
  bool lasted(const HistoryKey& key, Instant at, Seconds duration);
  // How many different ids were seen within `window`, up to a thousand.
  int tally(const HistoryKey& key, const std::vector<double>& ids, Seconds window);
  bool held_before(const HistoryKey& key) const { return past_.first_seen().contains(key.str()); }
  // As of the last sample. It does not note that it still holds.
  std::optional<Instant> first_seen(const HistoryKey& key) const;
  // What held under that topic cannot be looked at now, and is not forgotten.
  void keep(Topic topic);

  // The point of comparison, 5 to 10 minutes old. It is renewed only when `baseline_due`, and not while `held`.
  bool baseline_due(const std::string& key, Instant at) const;
  const v1::History::Baseline& baseline(const std::string& key, const v1::History::Baseline& now, bool held);
  // Each of these starts from its saved value.
  Incident& suspect(Pressure kind) { return suspects_[kPressureNames[kind]]; }
  std::vector<Incident>& incidents() { return incidents_; }
  auto& memory_events() { return *next_.mutable_memory_events(); }
  auto& oom_kills() { return *next_.mutable_oom_kills(); }
  auto& holdings() { return *next_.mutable_holdings(); }
  auto& timeline() { return *next_.mutable_timeline(); }
  auto& pasts() { return *next_.mutable_pasts(); }

  v1::History finish();

 private:
  const v1::History& past_;
  v1::History next_;
  std::map<std::string, Incident> suspects_;
  std::vector<Incident> incidents_;
  Instant now_;
  bool continuous_;
};

inline HistoryKey finding_key(std::string_view id, const std::string& pod) {
  return {Topic::kFinding, std::string(id) + "/" + pod};
}

std::vector<Sample> samples_of(const v1::History::Series& series);
v1::Forecast to_forecast(const Trend& trend);

// Moves every time in a history, as after a step of the clock.
void shift_history(v1::History& history, Seconds step);

}  // namespace headroom

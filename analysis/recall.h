// Joins a Snapshot's readings to its history, and builds the history for the next one.
#pragma once

#include <optional>
#include <string>

#include "analysis/forecast/trend.h"
#include "headroom/v1/report.pb.h"

namespace headroom {

// What is not asked about is forgotten, which bounds the history by what is on the node.
class Recall {
 public:
  explicit Recall(const v1::Snapshot& snapshot);

  Trend follow(const std::string& key, double available, double threshold, double horizon_seconds);
  // The change per second over about the last two minutes.
  std::optional<double> rate(const std::string& key, double value);
  // Notes that something holds now, and gives the seconds for which it has.
  double held_for(const std::string& key);
  // Whether it has held long enough. A single reading has no past, and is taken at its word.
  bool lasted(const std::string& key, double seconds);

  v1::History finish();

 private:
  const v1::History::Series& earlier(const std::string& key) const;

  const v1::History& past_;
  v1::History next_;
  double now_;
  bool continuous_;
};

v1::Forecast to_forecast(const Trend& trend);

// Moves every time in a history, as after a step of the clock.
void shift_history(v1::History& history, double seconds);

}  // namespace headroom

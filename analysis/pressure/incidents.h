// Pressure that has been: when, who drove it, and who was evicted.
#pragma once

#include "analysis/pressure/signal_forecast.h"

namespace headroom {

// Adds to those in the history. Oldest first, and bounded.
std::vector<Incident> record_incidents(const NodeState& node, const std::vector<SignalForecast>& forecasts,
                                       HistoryTracker& tracker);

// "2026-01-31T08:00:00Z, memory.available for 2m: driven by a/b; evicted c/d."
std::string describe_incident(const Incident& incident);

// Outside the pods, the fastest growing first: "/var/crash", "images", "the journal".
struct OutsideGrowth {
  std::string what;
  std::int64_t amount = 0;
};
std::vector<OutsideGrowth> outside_growth(const NodeState& node, const SignalForecast& forecast);

}  // namespace headroom

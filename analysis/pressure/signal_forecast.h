// When each signal will meet its threshold, who drives it there, and whom the kubelet will evict.
#pragma once

#include "analysis/forecast/owners.h"
#include "analysis/pressure/blame.h"

namespace headroom {

struct SignalForecast {
  bool alerts() const { return pressure && pressure->alert; }

  SignalState signal;             // as configured
  bool met = false;               // also while the kubelet works towards the minimum reclaim
  std::optional<Trend> pressure;  // absent without a threshold
  Trend eviction;
  std::vector<std::string> excused;  // the pods whose growth `pressure` leaves out
  Blame blame;                       // only while it alerts
  std::vector<std::string> victims;  // empty where the order is unknown, or of no interest
  bool first_victim_certain = false;
  // A second outlook for its signal, on what the kubelet does not see: memory without huge pages, or a signal that runs
  // out before it meets a threshold.
  bool unseen = false;
  bool by_kernel = false;  // that outlook is on MemAvailable
};

std::vector<SignalForecast> forecast_pressure(const NodeState& node, const std::vector<SignalState>& signals,
                                              const std::vector<Disk>& disks, Owners& owners, HistoryTracker& tracker);

// The forecasts of that kind that alert, the most urgent first.
std::vector<const SignalForecast*> alerting(const std::vector<SignalForecast>& forecasts, Pressure kind);

}  // namespace headroom

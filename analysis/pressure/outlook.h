// When each signal will meet its threshold, who drives it there, and whom the kubelet will evict.
#pragma once

#include "analysis/pressure/signals.h"
#include "analysis/storage/devices.h"
#include "analysis/storage/pods.h"

namespace headroom {

struct Outlook {
  bool alerts() const { return pressure && pressure->alert; }

  SignalState signal;             // as configured
  bool met = false;               // also while the kubelet works towards the minimum reclaim
  std::optional<Trend> pressure;  // absent without a threshold
  Trend eviction;
  std::vector<std::string> drivers;  // fastest first
  std::vector<std::string> victims;  // empty where the order is unknown, or of no interest
};

std::vector<Outlook> foresee_pressure(const NodeState& node, const std::vector<SignalState>& signals,
                                      const std::vector<Device>& devices, const std::vector<PodGrowth>& growth,
                                      Recall& recall);

// Those of that kind that alert, the most urgent first.
std::vector<const Outlook*> alerting(const std::vector<Outlook>& outlooks, Pressure kind);

}  // namespace headroom

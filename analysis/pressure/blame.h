// Who used up a signal's room, by comparison with how things stood some minutes before the trouble.
#pragma once

#include "analysis/forecast/owners.h"
#include "analysis/pressure/signals.h"
#include "analysis/storage/devices.h"

namespace headroom {

struct Blame {
  enum class Kind { kUnknown, kPod, kSeveralPods, kOutside };

  Kind kind = Kind::kUnknown;
  std::vector<std::string> pods;  // most growth first; with kPod the first explains most of the loss, or of its pace
  // By pod: the directory of the host in which it wrote most of its part. No eviction frees that.
  std::map<std::string, std::string> directories;
  std::optional<Instant> since;
  std::int64_t loss = 0;
  // Parts of it.
  std::int64_t by_pods = 0;
  std::int64_t by_images = 0;
  std::int64_t by_dead_containers = 0;
};

// While `troubled`, the point of comparison stays where it is.
Blame assign_blame(const NodeState& node, const SignalState& signal, const Trend& pressure,
                   std::span<const Course> growers, const std::vector<Disk>& disks, bool troubled,
                   HistoryTracker& tracker);

}  // namespace headroom

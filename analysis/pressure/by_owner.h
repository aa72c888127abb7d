// A signal's forecast as the sum of what its owners are expected to take.
#pragma once

#include <map>

#include "analysis/forecast/owners.h"
#include "analysis/pressure/signals.h"

namespace headroom {

// What the signals of one device, or of memory, have in common: "bytes/sda", "inodes/sda", "memory" or "pids".
std::string resource_of(const SignalState& signal);
std::int64_t held_by(const PodState& pod, const SignalState& signal);
// Less than this fills no node: it is what a pod's logs, or a few processes, come to.
std::int64_t least_culprit(Signal signal);

// The pods that have lately grown by enough to matter, by resource.
using Growers = std::map<std::string, std::vector<Course>>;
Growers follow_growers(const NodeState& node, const std::vector<SignalState>& signals, Owners& owners);

struct SharedOutlook {
  Trend trend;
  std::vector<std::string> excused;
};
SharedOutlook forecast_by_owner(std::span<const Sample> history, std::span<const Course> growers,
                                const TrendQuery& query);

}  // namespace headroom

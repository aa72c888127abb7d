// The eviction signals that the kubelet observes, with their thresholds.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/node_state.h"
#include "model/threshold.h"

namespace headroom {

enum class Layout { kSingle, kSplitDisk, kSplitImage };

// Nothing unless nodefs and imagefs are both known.
std::optional<Layout> layout_of(const v1::Snapshot& snapshot);

struct SignalState {
  // Where the pressure condition is raised.
  std::optional<std::int64_t> line() const { return std::max(hard, soft); }
  bool met() const { return line() && available < *line(); }
  std::int64_t room() const { return available - line().value_or(0); }

  std::string name;
  const v1::Filesystem* filesystem = nullptr;  // null for memory and PIDs
  std::int64_t capacity = 0;
  std::int64_t available = 0;
  std::optional<std::int64_t> hard;
  std::optional<std::int64_t> soft;
  double grace_seconds = 0;
  std::int64_t minimum_reclaim = 0;
};

// The Node condition that a signal raises.
std::string_view pressure_condition(std::string_view signal);

std::vector<SignalState> observe_signals(const NodeState& node);

// The highest threshold on that device's bytes.
std::optional<std::int64_t> byte_line(const std::vector<SignalState>& signals, const std::string& device);

}  // namespace headroom

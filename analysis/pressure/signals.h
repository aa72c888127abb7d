// The eviction signals that the kubelet observes, with their thresholds.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/node_state.h"

namespace headroom {

enum class Layout { kSingle, kSplitDisk, kSplitImage };
inline constexpr Spellings<Layout, 3> kLayoutNames{{"single", "split-disk", "split-image"}};

// Nothing unless nodefs and imagefs are both known.
std::optional<Layout> layout_of(const v1::Snapshot& snapshot);

struct SignalState {
  std::string name() const { return kSignalNames[id]; }
  Source source() const { return filesystem != nullptr ? Source::kFilesystems : Source::kGauges; }
  // Where the pressure condition is raised.
  std::optional<std::int64_t> threshold() const { return std::max(hard, soft); }
  bool met() const { return threshold() && available < *threshold(); }
  std::int64_t room() const { return available - threshold().value_or(0); }

  Signal id = Signal::kNodefsBytes;
  const v1::Filesystem* filesystem = nullptr;  // null for memory and PIDs
  std::int64_t capacity = 0;
  std::int64_t available = 0;
  std::optional<std::int64_t> hard;
  std::optional<std::int64_t> soft;
  Seconds grace{};
  std::int64_t minimum_reclaim = 0;
  std::int64_t reclaimable = 0;                  // page cache that counts as used
  std::int64_t unwritten = 0;                    // disk that is allocated ahead of its writers
  std::int64_t hidden = 0;                       // huge pages that count as available
  std::optional<std::int64_t> kernel_available;  // MemAvailable
};

// Without the kubelet's configuration they have no thresholds.
std::vector<SignalState> observe_signals(const NodeState& node);

// The highest threshold on that device's bytes.
std::optional<std::int64_t> byte_line(const std::vector<SignalState>& signals, const std::string& device);

}  // namespace headroom

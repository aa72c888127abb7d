#include "analysis/storage/signals.h"

#include <algorithm>

#include "base/text.h"
#include "base/units.h"

namespace headroom {
namespace {

constexpr int kFirstMinorWithContainerfs = 29;

std::optional<std::int64_t> configured_threshold(const StringMap& thresholds, const std::string& signal,
                                                 std::int64_t capacity) {
  const std::string_view text = lookup(thresholds, signal);
  const auto threshold = Threshold::is_switched_off(text) ? std::nullopt : Threshold::parse(text);
  return threshold ? std::optional(threshold->of(capacity)) : std::nullopt;
}

// `configured_as` is the signal whose settings apply.
SignalState with_thresholds(SignalState signal, const v1::KubeletConfiguration& config,
                            const std::string& configured_as) {
  signal.hard = configured_threshold(config.eviction_hard(), configured_as, signal.capacity);
  signal.soft = configured_threshold(config.eviction_soft(), configured_as, signal.capacity);
  signal.grace_seconds = parse_duration(lookup(config.eviction_soft_grace_period(), configured_as)).value_or(0);
  if (const auto reclaim = Threshold::parse(lookup(config.eviction_minimum_reclaim(), configured_as))) {
    signal.minimum_reclaim = reclaim->of(signal.capacity);
  }
  return signal;
}

SignalState gauge_signal(const v1::Gauge& gauge, const v1::KubeletConfiguration& config) {
  const SignalState observed{gauge.signal(), nullptr, gauge.capacity(), gauge.available()};
  const auto& enforced = config.enforce_node_allocatable();
  if (gauge.signal() != kAllocatableMemoryAvailable || std::ranges::find(enforced, "pods") == enforced.end()) {
    return with_thresholds(observed, config, gauge.signal());
  }
  SignalState signal = with_thresholds(observed, config, std::string(kMemoryAvailable));
  signal.soft.reset();  // only the hard threshold is copied
  return signal;
}

}  // namespace

std::optional<Layout> layout_of(const v1::Snapshot& snapshot) {
  const v1::Filesystem* nodefs = find_filesystem(snapshot, v1::Filesystem::NODEFS);
  const v1::Filesystem* imagefs = find_filesystem(snapshot, v1::Filesystem::IMAGEFS);
  const v1::Filesystem* containerfs = find_filesystem(snapshot, v1::Filesystem::CONTAINERFS);
  if (nodefs == nullptr || imagefs == nullptr) return std::nullopt;
  if (containerfs != nullptr && containerfs->device() != imagefs->device()) return Layout::kSplitImage;
  return nodefs->device() == imagefs->device() ? Layout::kSingle : Layout::kSplitDisk;
}

std::string_view pressure_condition(std::string_view signal) {
  return is_disk_signal(signal) ? "DiskPressure" : signal == kPidAvailable ? "PIDPressure" : "MemoryPressure";
}

std::vector<SignalState> observe_signals(const NodeState& node) {
  std::vector<SignalState> signals;
  for (const auto role : {v1::Filesystem::NODEFS, v1::Filesystem::IMAGEFS, v1::Filesystem::CONTAINERFS}) {
    const v1::Filesystem* filesystem = find_filesystem(node.snapshot, role);
    const bool containerfs = role == v1::Filesystem::CONTAINERFS;
    if (filesystem == nullptr || (containerfs && node.minor < kFirstMinorWithContainerfs)) continue;
    const std::string prefix = lower(v1::Filesystem::Role_Name(role));
    // The kubelet overwrites containerfs's thresholds with those of the filesystem that it shares.
    const char* shared = layout_of(node.snapshot) == Layout::kSplitDisk ? "imagefs" : "nodefs";
    const auto observe = [&](const char* suffix, std::int64_t capacity, std::int64_t available) {
      signals.push_back(with_thresholds({prefix + suffix, filesystem, capacity, available}, node.config(),
                                        (containerfs ? shared : prefix) + suffix));
    };
    observe(".available", filesystem->capacity_bytes(), filesystem->available_bytes());
    if (filesystem->inodes() > 0) observe(".inodesFree", filesystem->inodes(), filesystem->inodes_free());
  }
  for (const v1::Gauge& gauge : node.snapshot.gauges()) signals.push_back(gauge_signal(gauge, node.config()));
  return signals;
}

std::optional<std::int64_t> byte_line(const std::vector<SignalState>& signals, const std::string& device) {
  std::optional<std::int64_t> line;
  for (const SignalState& signal : signals) {
    if (signal.filesystem != nullptr && signal.filesystem->device() == device && !is_inode_signal(signal.name)) {
      line = std::max(line, signal.line());
    }
  }
  return line;
}

}  // namespace headroom

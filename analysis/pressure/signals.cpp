#include "analysis/pressure/signals.h"

#include <algorithm>

#include "analysis/allocatable.h"
#include "analysis/storage/usage.h"
#include "model/releases.h"

namespace headroom {
namespace {

// `configured_as` is the signal whose settings apply.
SignalState with_thresholds(SignalState signal, const NodeState& node, Signal configured_as) {
  if (node.policy.get() == nullptr) return signal;
  const EvictionRule& rule = node.policy.value().rule(configured_as);
  if (rule.hard) signal.hard = rule.hard->of(signal.capacity);
  if (rule.soft) signal.soft = rule.soft->of(signal.capacity);
  if (rule.minimum_reclaim) signal.minimum_reclaim = rule.minimum_reclaim->of(signal.capacity);
  signal.grace = rule.grace;
  return signal;
}

SignalState gauge_signal(const NodeState& node, Signal id, const v1::Gauge& gauge) {
  SignalState observed{
      .id = id, .capacity = gauge.capacity(), .available = gauge.available(), .reclaimable = gauge.reclaimable()};
  if (id == Signal::kMemoryBytes) {
    if (node.readings().host().has_memory_available_bytes())
      observed.kernel_available = node.readings().host().memory_available_bytes();
    Quantity pages;
    for (const auto& [resource, amount] : node_capacity(node)) pages += is_hugepages(resource) ? amount : Quantity();
    const std::int64_t counted = std::min(pages.value(), observed.available);
    if (node.minor < since::kHugepagesLeaveAvailableMemory ||
        (node.policy.get() != nullptr && !node.policy.value().sees_hugepages)) {
      observed.hidden = counted;
    } else if (!gauge.from_kubelet()) {
      observed.available -= counted;
      observed.capacity -= counted;
    }
  }
  if (id != Signal::kPodsMemoryBytes || node.policy.get() == nullptr || !node.policy.value().enforces_pods) {
    return with_thresholds(observed, node, id);
  }
  SignalState signal = with_thresholds(observed, node, Signal::kMemoryBytes);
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

std::vector<SignalState> observe_signals(const NodeState& node) {
  using enum Signal;
  using Pair = std::pair<Signal, Signal>;  // bytes and inodes
  std::vector<SignalState> signals;
  const auto observe = [&](v1::Filesystem::Role role, Pair ids, Pair configured_as) {
    const v1::Filesystem* disk = find_filesystem(node.readings(), role);
    if (disk == nullptr) return;
    signals.push_back(
        with_thresholds({ids.first, disk, disk->capacity_bytes(), disk->available_bytes()}, node, configured_as.first));
    for (const PodState& pod : node.pods)
      signals.back().unwritten += sum_usage(pod, kActualKinds, {disk->device()}).unwritten;
    if (disk->inodes() > 0)
      signals.push_back(
          with_thresholds({ids.second, disk, disk->inodes(), disk->inodes_free()}, node, configured_as.second));
  };
  const Pair nodefs{kNodefsBytes, kNodefsInodes};
  const Pair imagefs{kImagefsBytes, kImagefsInodes};
  observe(v1::Filesystem::NODEFS, nodefs, nodefs);
  observe(v1::Filesystem::IMAGEFS, imagefs, imagefs);
  // The kubelet overwrites containerfs's thresholds with those of the filesystem that it shares.
  if (node.minor >= since::kContainerfsSignals) {
    observe(v1::Filesystem::CONTAINERFS, {kContainerfsBytes, kContainerfsInodes},
            layout_of(node.readings()) == Layout::kSplitDisk ? imagefs : nodefs);
  }
  for (const v1::Gauge& gauge : node.readings().gauges()) {
    if (const auto id = kSignalNames.parse(gauge.signal()); id >= kMemoryBytes)
      signals.push_back(gauge_signal(node, *id, gauge));
  }
  return signals;
}

std::optional<std::int64_t> byte_line(const std::vector<SignalState>& signals, const std::string& device) {
  std::optional<std::int64_t> line;
  for (const SignalState& signal : signals) {
    if (signal.filesystem != nullptr && signal.filesystem->device() == device && !counts_inodes(signal.id)) {
      line = std::max(line, signal.threshold());
    }
  }
  return line;
}

}  // namespace headroom

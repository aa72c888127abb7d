// Sums over a pod's measured disk usage.
#pragma once

#include <initializer_list>

#include "analysis/node_state.h"

namespace headroom {

using UsageItem = v1::DiskUsage::Item;
using UsageKinds = std::initializer_list<UsageItem::Kind>;

// What the kubelet charges a pod with, what the pod holds in truth, and what exited containers left behind.
inline constexpr UsageKinds kCountedKinds{UsageItem::LAYER, UsageItem::LOGS, UsageItem::VOLUME, UsageItem::POD_FILES};
inline constexpr UsageKinds kActualKinds{UsageItem::LAYER, UsageItem::LOGS, UsageItem::VOLUME, UsageItem::POD_FILES,
                                         UsageItem::DELETED};
inline constexpr UsageKinds kDeadKinds{UsageItem::DEAD_LAYER, UsageItem::DEAD_LOGS};

struct UsageSum {
  UsageSum& operator+=(const UsageSum& other) {
    bytes += other.bytes;
    inodes += other.inodes;
    unwritten += other.unwritten;
    // Pods choose their files' virtual sizes.
    constexpr std::int64_t kMostPromised = std::int64_t{1} << 61;
    promised = std::min(promised + std::min(other.promised, kMostPromised), kMostPromised);
    return *this;
  }

  std::int64_t bytes = 0;
  std::int64_t inodes = 0;
  std::int64_t promised = 0;
  // Of `bytes`. XFS allocates ahead of a writer in ever larger steps, and only what is written shows its pace.
  std::int64_t unwritten = 0;
};

struct UsageFilter {
  std::string_view device;  // empty for any
  std::string_view name;
};

inline UsageSum sum_items(const google::protobuf::RepeatedPtrField<UsageItem>& items, UsageKinds kinds,
                          UsageFilter filter = {}) {
  UsageSum sum;
  for (const UsageItem& item : items) {
    if (std::ranges::find(kinds, item.kind()) == kinds.end()) continue;
    if (!filter.device.empty() && item.device() != filter.device) continue;
    if (filter.name.empty() || item.name() == filter.name)
      sum += {item.bytes(), item.inodes(), item.promised_bytes(), item.unwritten_bytes()};
  }
  return sum;
}

inline UsageSum sum_usage(const PodState& pod, UsageKinds kinds, UsageFilter filter = {}) {
  return pod.usage == nullptr ? UsageSum() : sum_items(pod.usage->items(), kinds, filter);
}

}  // namespace headroom

#include "analysis/storage/limits.h"

#include <algorithm>

#include "analysis/pressure/signals.h"
#include "base/text.h"
#include "model/releases.h"
#include "model/requests.h"

namespace headroom {
namespace {

using LimitKind = StorageLimit::Kind;

// Only the fullest limits keep a history, which bounds it.
constexpr std::size_t kMostFollowed = 64;
constexpr double kFollowedShare = 0.01;

std::string pod_exemption(const NodeState& node, const v1::Pod& pod) {
  if (node.policy.get() != nullptr && !node.policy.value().isolates_storage)
    return "localStorageCapacityIsolation is off";
  return is_critical(pod) ? "critical pods are never evicted" : "";
}

std::string container_exemption(const NodeState& node, const PodContainer& container, std::int64_t logs,
                                std::int64_t limit) {
  if (container.role == PodContainer::Role::kSidecar && node.minor < since::kSidecarStorageLimits) {
    return "the kubelet does not check a sidecar's own limit";
  }
  const bool layer_ignored = layout_of(node.readings()).value_or(Layout::kSingle) != Layout::kSingle;
  return layer_ignored && logs <= limit ? "with a separate imagefs, only its logs count towards it" : "";
}

// Rounded up to pages, so a limit such as 100M can be passed, and 100Mi cannot.
std::int64_t tmpfs_bytes(const NodeState& node, const PodState& pod, Quantity size) {
  constexpr std::int64_t kPage = 4096;
  for (const Quantity& cap : {pod_memory_limit(pod), node.allocatable[kMemory]})
    size = cap.positive() ? std::min(size, cap) : size;
  return (std::min(size.value(), std::int64_t{1} << 62) + kPage - 1) / kPage * kPage;
}

void list_limits(const NodeState& node, const PodState& pod, std::vector<StorageLimit>& limits) {
  const auto add = [&](LimitKind kind, const std::string& name, Quantity most, UsageSum used, std::string exemption) {
    if (auto general = pod_exemption(node, *pod.object); !general.empty()) exemption = std::move(general);
    limits.push_back({pod.name, kind, name, most.value(), used, std::move(exemption)});
  };
  for (const v1::Volume& volume : pod.spec().volumes()) {
    const Quantity most = pod.size_limits[volume.name()];
    if (!most.positive()) continue;
    const UsageSum used = sum_usage(pod, {UsageItem::VOLUME, UsageItem::MEMORY_VOLUME}, {.name = volume.name()});
    const bool capped =
        volume.empty_dir().medium() == "Memory" && std::max(used.bytes, tmpfs_bytes(node, pod, most)) <= most.value();
    add(LimitKind::kEmptyDir, volume.name(), most, used,
        capped ? "a full tmpfs refuses writes, and cannot pass it" : "");
  }
  if (std::ranges::none_of(pod.containers,
                           [](const Container& each) { return each.wanted.limits.has(kEphemeralStorage); }))
    return;
  add(LimitKind::kPod, "", pod_limits(pod)[kEphemeralStorage], sum_usage(pod, kCountedKinds), "");
  for (const Container& container : pod.containers) {
    const Quantity most = container.wanted.limits[kEphemeralStorage];
    if (!most.positive() || container.role == PodContainer::Role::kInit) continue;
    const UsageFilter own{.name = container.name()};
    add(LimitKind::kContainer, container.name(), most, sum_usage(pod, {UsageItem::LAYER, UsageItem::LOGS}, own),
        container_exemption(node, container, sum_usage(pod, {UsageItem::LOGS}, own).bytes, most.value()));
  }
}

double fullness(const StorageLimit* each) {
  return static_cast<double>(each->used.bytes) / static_cast<double>(std::max<std::int64_t>(each->limit, 1));
}

}  // namespace

std::vector<StorageLimit> forecast_limits(const NodeState& node, HistoryTracker& tracker) {
  std::vector<StorageLimit> limits;
  for (const PodState& pod : node.pods) {
    if (pod.usage != nullptr && !pod.usage->incomplete()) list_limits(node, pod, limits);
  }
  std::vector<StorageLimit*> fullest;
  fullest.reserve(limits.size());
  for (StorageLimit& limit : limits) fullest.push_back(&limit);
  std::ranges::stable_sort(fullest, std::greater(), fullness);
  for (std::size_t i = 0; i < fullest.size() && fullness(fullest[i]) >= kFollowedShare; ++i) {
    StorageLimit& each = *fullest[i];
    if (i >= kMostFollowed && each.used.bytes <= each.limit) break;
    each.trend = tracker.follow({Topic::kStorageLimit, join({each.pod, kLimitKindNames[each.kind], each.name}, "/")},
                                node.read_at(Source::kUsage), static_cast<double>(each.limit - each.used.bytes), 0,
                                node.horizon(), static_cast<double>(each.used.unwritten));
  }
  return limits;
}

}  // namespace headroom

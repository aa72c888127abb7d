#include "analysis/storage/limits.h"

#include <algorithm>

#include "analysis/pressure/signals.h"
#include "model/releases.h"
#include "model/requests.h"

namespace headroom {
namespace {

using LimitKind = StorageLimit::Kind;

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
    limits.push_back({&pod, kind, name, most.value(), used, std::move(exemption)});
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

}  // namespace

std::vector<StorageLimit> forecast_limits(const NodeState& node, Owners& owners) {
  std::vector<StorageLimit> limits;
  for (const PodState& pod : node.pods) {
    if (pod.usage != nullptr && !pod.usage->incomplete()) list_limits(node, pod, limits);
  }
  for (StorageLimit& each : limits) {
    const std::string which = kLimitKindNames[each.kind] + "/" + each.name;
    const Held held{.resource = "storage-limit/" + which,
                    .series = {Topic::kStorageLimit, each.pod->name + "/" + which},
                    .at = node.read_at(Source::kUsage),
                    .amount = each.used.bytes,
                    .room = each.limit - each.used.bytes,
                    .limit = each.limit,
                    .unwritten = each.used.unwritten};
    if (each.used.bytes < each.limit / 100 && !owners.follows(*each.pod, held.resource)) continue;
    each.outlook = owners.forecast_alone(*each.pod, held, noteworthy_growth(held));
    // A volume that is exactly full, as a tmpfs becomes, has nothing left to head for.
    Trend& trend = each.outlook->trend;
    trend.alert = each.is_reached() || (trend.alert && trend.time_left > 0s);
  }
  return limits;
}

}  // namespace headroom

#include "analysis/storage/limits.h"

#include <algorithm>

#include "analysis/storage/signals.h"
#include "analysis/storage/usage.h"
#include "base/units.h"
#include "model/requests.h"

namespace headroom {
namespace {

using Limit = v1::StorageReport::Limit;

// Only the fullest limits keep a history, which bounds it.
constexpr std::size_t kMostFollowed = 64;
constexpr double kFollowedShare = 0.01;
constexpr int kFirstMinorThatLimitsSidecars = 37;

std::string pod_exemption(const NodeState& node, const v1::Pod& pod) {
  if (!isolates_local_storage(node.config())) return "localStorageCapacityIsolation is off";
  return is_critical(pod) ? "critical pods are never evicted" : "";
}

std::string container_exemption(const NodeState& node, const PodContainer& container, std::int64_t logs,
                                std::int64_t limit) {
  if (container.role == PodContainer::Role::kSidecar && node.minor < kFirstMinorThatLimitsSidecars) {
    return "the kubelet does not check a sidecar's own limit";
  }
  const bool layer_ignored = layout_of(node.snapshot).value_or(Layout::kSingle) != Layout::kSingle;
  return layer_ignored && logs <= limit ? "with a separate imagefs, only its logs count towards it" : "";
}

void list_limits(const NodeState& node, const PodState& pod, v1::StorageReport& storage) {
  const auto add = [&](Limit::Kind kind, const std::string& name, Quantity most, UsageSum used, std::string exemption) {
    if (auto general = pod_exemption(node, *pod.pod); !general.empty()) exemption = std::move(general);
    Limit& limit = *storage.add_limits();
    limit.set_pod(pod.name);
    limit.set_kind(kind);
    limit.set_name(name);
    limit.set_limit_bytes(most.value());
    limit.set_used_bytes(used.bytes);
    limit.set_enforced(exemption.empty());
    limit.set_note(exemption);
  };
  for (const v1::Volume& volume : pod.pod->spec().volumes()) {
    const Quantity most = Quantity::of(volume.empty_dir().size_limit());
    if (!most.positive()) continue;
    add(Limit::EMPTY_DIR, volume.name(), most,
        sum_usage(pod, {UsageItem::VOLUME, UsageItem::MEMORY_VOLUME}, {.name = volume.name()}), "");
  }
  const std::vector<PodContainer> containers = containers_of(*pod.pod);
  if (std::ranges::none_of(containers, [](const PodContainer& each) {
        return has_key(each.spec->resources().limits(), kEphemeralStorage);
      })) {
    return;
  }
  add(Limit::POD, "", pod_limits(*pod.pod)[kEphemeralStorage], sum_usage(pod, kCountedKinds), "");
  for (const PodContainer& container : containers) {
    const Quantity most = Quantity::of(lookup(container.spec->resources().limits(), kEphemeralStorage));
    if (!most.positive() || container.role == PodContainer::Role::kInit) continue;
    const UsageFilter own{.name = container.name()};
    add(Limit::CONTAINER, container.name(), most, sum_usage(pod, {UsageItem::LAYER, UsageItem::LOGS}, own),
        container_exemption(node, container, sum_usage(pod, {UsageItem::LOGS}, own).bytes, most.value()));
  }
}

double fullness(const Limit* limit) {
  return static_cast<double>(limit->used_bytes()) /
         static_cast<double>(std::max<std::int64_t>(limit->limit_bytes(), 1));
}

std::string describe_limit(const Limit& limit) {
  const std::string subject = limit.kind() == Limit::POD         ? "the pod"
                              : limit.kind() == Limit::EMPTY_DIR ? "emptyDir " + limit.name()
                                                                 : "container " + limit.name();
  const v1::Forecast& forecast = limit.forecast();
  const std::string when = limit.used_bytes() > limit.limit_bytes() ? "is past it"
                           : forecast.has_seconds_to_threshold()
                               ? "will pass it in about " + format_duration(forecast.seconds_to_threshold())
                               : "is about to pass it";
  return fmt::format("{} uses {} of its limit of {} and {}{}", subject, format_bytes(limit.used_bytes()),
                     format_bytes(limit.limit_bytes()), when, limit.enforced() ? "" : " (" + limit.note() + ")");
}

void raise_for_pod(Context& context, const std::vector<const Limit*>& alerting) {
  const auto enforced = std::ranges::find_if(alerting, &Limit::enforced);
  const Limit& first = enforced == alerting.end() ? *alerting.front() : **enforced;
  FindingText text{.id = finding::kStorageLimitForecast, .pod = first.pod()};
  for (const Limit* limit : alerting) text.evidence.push_back(describe_limit(*limit));
  text.message =
      fmt::format("{}: {}.", first.enforced() ? "The kubelet will evict it" : "Its limit will not hold it back",
                  describe_limit(first));
  text.fix = fmt::format("Make it write less, or recreate it with a larger {}.",
                         first.kind() == Limit::EMPTY_DIR ? "sizeLimit" : "ephemeral-storage limit");
  context.raise(text);
}

}  // namespace

void forecast_limits(Context& context) {
  v1::StorageReport& storage = *context.report.mutable_storage();
  for (const PodState& pod : context.node.pods) {
    if (pod.usage != nullptr && !pod.usage->incomplete()) list_limits(context.node, pod, storage);
  }
  std::vector<Limit*> fullest(storage.mutable_limits()->pointer_begin(), storage.mutable_limits()->pointer_end());
  std::ranges::stable_sort(fullest, std::greater(), fullness);
  std::map<std::string, std::vector<const Limit*>> alerting;
  for (std::size_t i = 0; i < fullest.size() && fullness(fullest[i]) >= kFollowedShare; ++i) {
    Limit& limit = *fullest[i];
    if (i >= kMostFollowed && limit.used_bytes() <= limit.limit_bytes()) break;
    const std::string key = fmt::format("limit/{}/{}/{}", limit.pod(), Limit::Kind_Name(limit.kind()), limit.name());
    const auto left = static_cast<double>(limit.limit_bytes() - limit.used_bytes());
    *limit.mutable_forecast() = to_forecast(context.recall.follow(key, left, 0, context.node.horizon_seconds()));
    if (limit.forecast().alert()) alerting[limit.pod()].push_back(&limit);
  }
  for (const auto& [pod, limits] : alerting) raise_for_pod(context, limits);
}

}  // namespace headroom

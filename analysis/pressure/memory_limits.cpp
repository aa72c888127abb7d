#include "analysis/pressure/memory_limits.h"

#include "model/requests.h"

namespace headroom {
namespace {

// From the cgroup; or else the kubelet's summary gives anonymous memory, which is never more.
std::optional<std::int64_t> unreclaimable_of(const PodState& pod, const Container* container) {
  if (pod.cgroup != nullptr && container == nullptr && pod.cgroup->has_unreclaimable_bytes())
    return pod.cgroup->unreclaimable_bytes();
  if (pod.cgroup != nullptr && container != nullptr) {
    const auto child = std::ranges::find(pod.cgroup->children(), container->id(), &v1::Cgroups::Child::id);
    if (child != pod.cgroup->children().end() && child->has_unreclaimable_bytes()) return child->unreclaimable_bytes();
  }
  if (pod.usage == nullptr) return std::nullopt;
  const auto found = pod.usage->anonymous_bytes().find(container != nullptr ? container->name() : "");
  return found == pod.usage->anonymous_bytes().end() ? std::nullopt : std::optional(found->second);
}

}  // namespace

std::vector<MemoryLimit> forecast_memory_limits(const NodeState& node, HistoryTracker& tracker) {
  // Only the fullest keep a history, which bounds it.
  constexpr std::size_t kMostFollowed = 16;
  std::vector<MemoryLimit> limits;
  for (const PodState& pod : node.pods) {
    const auto add = [&](const Container* container, Quantity limit) {
      const auto used = limit.positive() ? unreclaimable_of(pod, container) : std::nullopt;
      if (used >= limit.value() / kMemoryLimitWatchedFrom)
        limits.push_back({&pod, container != nullptr ? container->name() : "", limit.value(), *used});
    };
    for (const Container& container : pod.containers) add(&container, container.granted_limits()[kMemory]);
    // Otherwise a container meets its own limit first.
    if (!pod.overhead.empty() || has_pod_level_resources(pod)) add(nullptr, pod_memory_limit(pod));
  }
  const auto fullness = [](const MemoryLimit& each) {
    return static_cast<double>(each.unreclaimable) / static_cast<double>(each.limit);
  };
  std::ranges::stable_sort(limits, std::greater(), fullness);
  for (std::size_t i = 0; i < limits.size(); ++i) {
    MemoryLimit& each = limits[i];
    if (i < kMostFollowed) {
      each.trend =
          tracker.follow(fmt::format("memory/{}/{}", each.pod->uid, each.container), node.read_at(Source::kCgroups),
                         static_cast<double>(each.limit - each.unreclaimable), 0, node.horizon());
    }
    each.trend.alert = each.trend.alert || fullness(each) >= 0.99;
  }
  std::erase_if(limits, [](const MemoryLimit& each) { return !each.trend.alert; });
  return limits;
}

}  // namespace headroom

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

// What can swap is killed only once its swap is full too. False if that has no limit.
bool add_swap(const PodState& pod, const Container* container, MemoryLimit& limit) {
  if (pod.cgroup == nullptr) return true;
  for (const v1::Cgroups::Child& child : pod.cgroup->children()) {
    if (container != nullptr && child.id() != container->id()) continue;
    if (child.swap_limit_bytes() < 0 || child.swap_limit_bytes() > INT64_MAX - limit.limit) return false;
    limit.swap += child.swap_limit_bytes();
    limit.limit += child.swap_limit_bytes();
    limit.unreclaimable += std::clamp<std::int64_t>(child.swapped_bytes(), 0, INT64_MAX - limit.unreclaimable);
  }
  return true;
}

}  // namespace

std::vector<MemoryLimit> forecast_memory_limits(const NodeState& node, Owners& owners) {
  std::vector<MemoryLimit> limits;
  for (const PodState& pod : node.pods) {
    const auto add = [&](const Container* container, Quantity limit) {
      const auto used = limit.positive() ? unreclaimable_of(pod, container) : std::nullopt;
      if (!used) return;
      MemoryLimit added{&pod, container != nullptr ? container->name() : "", limit.value(), *used};
      if (add_swap(pod, container, added)) limits.push_back(std::move(added));
    };
    for (const Container& container : pod.containers) add(&container, container.granted_limits()[kMemory]);
    // Otherwise a container meets its own limit first.
    if (!pod.overhead.empty() || has_pod_level_resources(pod)) add(nullptr, pod_memory_limit(pod));
  }
  for (MemoryLimit& each : limits) {
    const Held held{.resource = "memory-limit/" + each.container,
                    .series = {Topic::kMemoryLimit, each.pod->uid + "/" + each.container},
                    .at = node.read_at(Source::kCgroups),
                    .amount = each.unreclaimable,
                    .room = each.limit - each.unreclaimable,
                    .limit = each.limit};
    each.outlook = owners.forecast_alone(*each.pod, held, noteworthy_growth(held));
  }
  std::erase_if(limits, [](const MemoryLimit& each) { return !each.outlook.trend.alert && !each.is_reached(); });
  std::ranges::stable_sort(limits, std::greater(), &MemoryLimit::fullness);
  return limits;
}

}  // namespace headroom

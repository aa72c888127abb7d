#include "model/requests.h"

#include <algorithm>

#include "model/cpu_set.h"
#include "model/releases.h"
#include "model/spellings.h"

namespace headroom {
namespace {

using Role = PodContainer::Role;

bool is_pod_level(std::string_view resource) {
  return resource == kCpu || resource == kMemory || is_hugepages(resource);
}

bool resize_is_infeasible(const Pod& pod) {
  const v1::PodStatus& status = pod.object->status();
  const v1::Condition* pending = find_condition(status.conditions(), "PodResizePending");
  return status.resize() == "Infeasible" || (pending != nullptr && pending->reason() == "Infeasible");
}

ResourceList during_resize(const Pod& pod, const Amounts& amounts, bool has_enforced, int minor) {
  if (minor < since::kResizeCountsEnforced ? amounts.granted.requests.empty() : !has_enforced)
    return amounts.wanted.requests;
  ResourceList counted = resize_is_infeasible(pod) ? ResourceList() : amounts.wanted.requests;
  if (minor >= since::kResizeCountsEnforced) counted.raise(amounts.enforced);
  if (minor < since::kResizeCountsEnforced || minor >= since::kResizeCountsBoth)
    counted.raise(amounts.granted.requests);
  return counted;
}

ResourceList container_requests(const Pod& pod, int minor) {
  const auto reported = [](const Container& each) { return each.status != nullptr && each.status->has_resources(); };
  if (minor < since::kResizeComparesPeaks) {
    return peak_of(pod.containers, [&](const Container& each) {
      return each.role == Role::kInit ? each.wanted.requests : during_resize(pod, each, reported(each), minor);
    });
  }
  ResourceList counted = resize_is_infeasible(pod) ? ResourceList() : peak_of(pod.containers, wanted_requests);
  counted.raise(peak_of(pod.containers, [](const Container& each) {
    return each.granted.requests.empty() ? each.wanted.requests : each.granted.requests;
  }));
  counted.raise(peak_of(pod.containers,
                        [&](const Container& each) { return reported(each) ? each.enforced : each.wanted.requests; }));
  return counted;
}

void overlay_pod_level(ResourceList& total, const ResourceList& pod_level) {
  for (const auto& [resource, amount] : pod_level) {
    if (is_pod_level(resource)) total.set(resource, amount);
  }
}

}  // namespace

bool has_pod_level_resources(const Pod& pod) {
  return std::ranges::any_of(pod.pod_level.wanted.requests,
                             [](const auto& entry) { return is_pod_level(entry.first); });
}

Qos qos_of(const Pod& pod) {
  constexpr Spellings<Qos, 3> kQosNames{{"BestEffort", "Burstable", "Guaranteed"}};
  if (const auto stated = kQosNames.parse(pod.object->status().qos_class())) return *stated;
  bool any = false;
  bool all_equal = true;
  const auto weigh = [&](const Amounts& amounts) {
    for (const std::string_view resource : {kCpu, kMemory}) {
      any = any || amounts.wanted.requests[resource].positive() || amounts.wanted.limits[resource].positive();
      all_equal = all_equal && amounts.wanted.limits[resource].positive() &&
                  amounts.wanted.requests[resource] == amounts.wanted.limits[resource];
    }
  };
  if (has_pod_level_resources(pod)) {
    weigh(pod.pod_level);
  } else {
    std::ranges::for_each(pod.containers, weigh);
  }
  if (!any) return Qos::kBestEffort;
  return all_equal ? Qos::kGuaranteed : Qos::kBurstable;
}

int exclusive_cpus_of(const Container& container) {
  const std::int64_t millis = container.granted_requests()[kCpu].millis();
  return millis % 1000 != 0
             ? 0
             : static_cast<int>(std::min<std::int64_t>(millis / 1000, std::int64_t{2} * CpuSet::kMaxCpus));
}

int peak_exclusive_cpus(const std::vector<Container>& containers) {
  const ResourceList peak = peak_of(containers, [](const Container& each) {
    ResourceList own;
    own.set(kCpu, Quantity::from_value(exclusive_cpus_of(each)));
    return own;
  });
  return static_cast<int>(std::min<std::int64_t>(peak[kCpu].value(), 1 << 30));
}

ResourceList pod_requests(const Pod& pod, int kubernetes_minor) {
  ResourceList total = container_requests(pod, kubernetes_minor);
  const bool resized = kubernetes_minor >= since::kPodLevelResize && has_pod_level_resources(pod) &&
                       pod.object->status().has_resources();
  overlay_pod_level(
      total, resized ? during_resize(pod, pod.pod_level, true, kubernetes_minor) : pod.pod_level.wanted.requests);
  total.add(pod.overhead);
  return total;
}

ResourceList node_charge(const Pod& pod, int kubernetes_minor) {
  ResourceList charge = pod_requests(pod, kubernetes_minor);
  charge.set(kPods, Quantity::from_value(1));
  return charge;
}

ResourceList pod_limits(const Pod& pod) {
  ResourceList total = peak_of(pod.containers, wanted_limits);
  overlay_pod_level(total, pod.pod_level.wanted.limits);
  for (const auto& [resource, amount] : pod.overhead) {
    if (total[resource].positive()) total.set(resource, total[resource] + amount);
  }
  return total;
}

Quantity pod_memory_limit(const Pod& pod) {
  const bool limited =
      pod.pod_level.wanted.limits[kMemory].positive() ||
      std::ranges::all_of(pod.containers, [](const Container& each) { return each.wanted.limits[kMemory].positive(); });
  if (!limited) return {};
  const ResourceList& own = pod.pod_level.wanted.limits;
  return (own.has(kMemory) ? own[kMemory] : peak_of(pod.containers, &Container::granted_limits)[kMemory]) +
         pod.overhead[kMemory];
}

Quantity eviction_request(const Pod& pod, std::string_view resource, int kubernetes_minor) {
  Quantity request;
  if (kubernetes_minor >= since::kPodLevelResources && has_pod_level_resources(pod)) {
    request = pod.pod_level.wanted.requests[resource];
  } else {
    Quantity peak;
    for (const Container& each : pod.containers) {
      const Quantity own = resource == kMemory ? each.granted_requests()[resource] : each.wanted.requests[resource];
      // Up to 1.33 a sidecar ranks as a plain init container.
      if (each.role == Role::kInit ||
          (each.role == Role::kSidecar && kubernetes_minor < since::kSidecarsRankWithApps)) {
        peak = std::max(peak, own + request);
      } else {
        request += own;
      }
    }
    request = std::max(request, peak);
  }
  return request.positive() ? request + pod.overhead[resource] : request;
}

}  // namespace headroom

#include "model/requests.h"

#include <algorithm>

#include "model/cpu_set.h"
#include "model/releases.h"

namespace headroom {
namespace {

using Role = PodContainer::Role;

bool is_pod_level(std::string_view resource) {
  return resource == kCpu || resource == kMemory || is_hugepages(resource);
}

ResourceList during_resize(const Amounts& amounts, bool has_enforced, bool spec_counts, int minor) {
  if (minor < since::kResizeCountsEnforced ? amounts.granted.requests.empty() : !has_enforced)
    return amounts.wanted.requests;
  ResourceList counted = spec_counts ? amounts.wanted.requests : ResourceList();
  if (minor >= since::kResizeCountsEnforced) counted.raise(amounts.enforced);
  if (minor < since::kResizeCountsEnforced || minor >= since::kResizeCountsBoth)
    counted.raise(amounts.granted.requests);
  return counted;
}

ResourceList container_requests(const Pod& pod, bool spec_counts, int minor) {
  const auto reported = [](const Container& each) { return each.status != nullptr && each.status->has_resources(); };
  if (minor < since::kResizeComparesPeaks) {
    return peak_of(pod.containers, [&](const Container& each) {
      return each.role == Role::kInit ? each.wanted.requests : during_resize(each, reported(each), spec_counts, minor);
    });
  }
  ResourceList counted = spec_counts ? peak_of(pod.containers, wanted_requests) : ResourceList();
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

// Without the overhead.
ResourceList resized_requests(const Pod& pod, bool spec_counts, int minor) {
  ResourceList total = container_requests(pod, spec_counts, minor);
  const bool resized =
      minor >= since::kPodLevelResize && has_pod_level_resources(pod) && pod.object->status().has_resources();
  overlay_pod_level(total,
                    resized ? during_resize(pod.pod_level, true, spec_counts, minor) : pod.pod_level.wanted.requests);
  return total;
}

}  // namespace

bool resize_is_infeasible(const Pod& pod) {
  const v1::PodStatus& status = pod.object->status();
  const v1::Condition* pending = find_condition(status.conditions(), "PodResizePending");
  return status.resize() == "Infeasible" || (pending != nullptr && pending->reason() == "Infeasible");
}

bool has_pod_level_resources(const Pod& pod) {
  return std::ranges::any_of(pod.pod_level.wanted.requests,
                             [](const auto& entry) { return is_pod_level(entry.first); });
}

Qos qos_of(const Pod& pod) {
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
  ResourceList total = resized_requests(pod, !resize_is_infeasible(pod), kubernetes_minor);
  if (is_charged_by_pod_status(pod, kubernetes_minor)) {
    total.raise(pod.pod_level.granted.requests);
    total.raise(pod.pod_level.enforced);
  }
  total.add(pod.overhead);
  return total;
}

bool is_charged_by_pod_status(const Pod& pod, int kubernetes_minor) {
  return kubernetes_minor >= since::kSchedulerReadsPodStatus && !pod.pod_level.granted.requests.empty() &&
         pod.object->status().has_resources();
}

ResourceList scheduler_only_requests(const Pod& pod, int kubernetes_minor) {
  const v1::PodStatus& status = pod.object->status();
  const bool waits = !status.resize().empty() || find_condition(status.conditions(), "PodResizePending") != nullptr;
  if (!waits && !is_charged_by_pod_status(pod, kubernetes_minor)) return {};
  ResourceList extra = pod_requests(pod, kubernetes_minor);
  extra.subtract(resized_requests(pod, !waits, kubernetes_minor));
  extra.subtract(pod.overhead);
  return extra;
}

void default_pod_level(Pod& pod, int kubernetes_minor) {
  auto& [requests, limits] = pod.pod_level.wanted;
  if (kubernetes_minor < since::kPodLevelDefaults || (requests.empty() && limits.empty())) return;
  const ResourceList requested = peak_of(pod.containers, wanted_requests);
  for (const std::string_view resource : {kCpu, kMemory}) {
    if (!requests.has(resource) && requested.has(resource)) requests.set(resource, requested[resource]);
    if (!limits.has(resource) &&
        std::ranges::all_of(pod.containers, [&](const Container& each) { return each.wanted.limits.has(resource); }))
      limits.set(resource, std::max(peak_of(pod.containers, wanted_limits)[resource], requests[resource]));
  }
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

#include "model/requests.h"

#include <algorithm>

namespace headroom {
namespace {

using Role = PodContainer::Role;

bool is_pod_level(std::string_view resource) {
  return resource == kCpu || resource == kMemory || is_hugepages(resource);
}

// The most that the containers need at any one time.
template <class Amounts>
ResourceList aggregate(const v1::Pod& pod, Amounts amounts_of) {
  ResourceList lasting;
  ResourceList peak;
  for (const PodContainer& container : containers_of(pod)) {
    ResourceList own = amounts_of(container);
    if (container.role == Role::kInit) {
      own.add(lasting);
      peak.raise(own);
    } else {
      lasting.add(own);
    }
  }
  lasting.raise(peak);
  return lasting;
}

ResourceList spec_requests(const PodContainer& container) {
  return ResourceList(container.spec->resources().requests());
}

bool resize_is_infeasible(const v1::Pod& pod) {
  const v1::Condition* pending = find_condition(pod.status().conditions(), "PodResizePending");
  return pod.status().resize() == "Infeasible" || (pending != nullptr && pending->reason() == "Infeasible");
}

// `Status` is a container's or a pod's: both say what is allocated and what is in force.
template <class Status>
ResourceList during_resize(const v1::Pod& pod, ResourceList spec, const Status& status, int minor) {
  const bool reported = minor <= 31 ? !status.allocated_resources().empty() : status.has_resources();
  if (!reported) return spec;
  ResourceList counted = resize_is_infeasible(pod) ? ResourceList() : std::move(spec);
  if (minor >= 32) counted.raise(ResourceList(status.resources().requests()));
  if (minor != 32) counted.raise(ResourceList(status.allocated_resources()));
  return counted;
}

ResourceList container_requests(const v1::Pod& pod, int minor) {
  const auto resizable = [](const PodContainer& each) { return each.status != nullptr && each.role != Role::kInit; };
  if (minor < 37) {
    return aggregate(pod, [&](const PodContainer& each) {
      return resizable(each) ? during_resize(pod, spec_requests(each), *each.status, minor) : spec_requests(each);
    });
  }
  ResourceList counted = resize_is_infeasible(pod) ? ResourceList() : aggregate(pod, spec_requests);
  for (const bool allocated : {true, false}) {
    counted.raise(aggregate(pod, [&](const PodContainer& each) {
      if (!resizable(each) || !each.status->has_resources()) return spec_requests(each);
      return ResourceList(allocated ? each.status->allocated_resources() : each.status->resources().requests());
    }));
  }
  return counted;
}

void overlay_pod_level(ResourceList& total, const ResourceList& pod_level) {
  for (const auto& [resource, amount] : pod_level) {
    if (is_pod_level(resource)) total.set(resource, amount);
  }
}

void default_requests(v1::Container& container) {
  if (container.resources().limits().empty()) return;
  container.mutable_resources()->mutable_requests()->insert(container.resources().limits().begin(),
                                                            container.resources().limits().end());
}

}  // namespace

void apply_defaults(v1::Pod& pod) {
  v1::PodSpec& spec = *pod.mutable_spec();
  for (v1::Container& each : *spec.mutable_init_containers()) default_requests(each);
  for (v1::Container& each : *spec.mutable_containers()) default_requests(each);
  if (spec.resources().limits().empty()) return;
  StringMap& requests = *spec.mutable_resources()->mutable_requests();
  for (const auto& [resource, amount] : aggregate(pod, spec_requests)) {
    if (resource == kCpu || resource == kMemory) requests.insert({resource, amount.str()});
  }
  requests.insert(spec.resources().limits().begin(), spec.resources().limits().end());
}

bool has_pod_level_resources(const v1::Pod& pod) {
  const auto names_one = [](const StringMap& map) {
    return std::any_of(map.begin(), map.end(), [](const auto& entry) { return is_pod_level(entry.first); });
  };
  return names_one(pod.spec().resources().requests()) || names_one(pod.spec().resources().limits());
}

Qos qos_of(const v1::Pod& pod) {
  if (pod.status().qos_class() == "Guaranteed") return Qos::kGuaranteed;
  if (pod.status().qos_class() == "Burstable") return Qos::kBurstable;
  if (pod.status().qos_class() == "BestEffort") return Qos::kBestEffort;
  bool any = false;
  bool all_equal = true;
  const auto weigh = [&](const v1::Resources& resources) {
    for (const std::string_view resource : {kCpu, kMemory}) {
      const Quantity request = Quantity::of(lookup(resources.requests(), resource));
      const Quantity limit = Quantity::of(lookup(resources.limits(), resource));
      any = any || request.positive() || limit.positive();
      all_equal = all_equal && limit.positive() && request == limit;
    }
  };
  if (has_pod_level_resources(pod)) {
    weigh(pod.spec().resources());
  } else {
    for (const PodContainer& container : containers_of(pod)) weigh(container.spec->resources());
  }
  if (!any) return Qos::kBestEffort;
  return all_equal ? Qos::kGuaranteed : Qos::kBurstable;
}

ResourceList pod_requests(const v1::Pod& pod, int kubernetes_minor) {
  ResourceList total = container_requests(pod, kubernetes_minor);
  ResourceList pod_level(pod.spec().resources().requests());
  if (kubernetes_minor >= 36 && has_pod_level_resources(pod)) {
    pod_level = during_resize(pod, std::move(pod_level), pod.status(), kubernetes_minor);
  }
  overlay_pod_level(total, pod_level);
  total.add(ResourceList(pod.spec().overhead()));
  return total;
}

ResourceList pod_limits(const v1::Pod& pod) {
  ResourceList total =
      aggregate(pod, [](const PodContainer& each) { return ResourceList(each.spec->resources().limits()); });
  overlay_pod_level(total, ResourceList(pod.spec().resources().limits()));
  for (const auto& [resource, amount] : ResourceList(pod.spec().overhead())) {
    if (total[resource].positive()) total.set(resource, total[resource] + amount);
  }
  return total;
}

Quantity eviction_request(const v1::Pod& pod, std::string_view resource, int kubernetes_minor) {
  Quantity request;
  if (kubernetes_minor >= 34 && has_pod_level_resources(pod)) {
    request = Quantity::of(lookup(pod.spec().resources().requests(), resource));
  } else {
    Quantity peak;
    for (const PodContainer& each : containers_of(pod)) {
      const Quantity own = Quantity::of(lookup(each.spec->resources().requests(), resource));
      // Up to 1.33 a sidecar ranks as a plain init container.
      if (each.role == Role::kInit || (each.role == Role::kSidecar && kubernetes_minor < 34)) {
        peak = std::max(peak, own + request);
      } else {
        request += own;
      }
    }
    request = std::max(request, peak);
  }
  return request.positive() ? request + Quantity::of(lookup(pod.spec().overhead(), resource)) : request;
}

}  // namespace headroom

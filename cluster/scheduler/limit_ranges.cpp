#include "cluster/scheduler/limit_ranges.h"

#include "model/requests.h"

namespace headroom {
namespace {

void fill_defaults(const ResourceList& defaults, StringMap& stated) {
  for (const auto& [resource, amount] : defaults) stated.insert({resource, amount.str()});
}

std::optional<Breach> find_breach(const Limits& item, const ResourceList& requests, const ResourceList& limits) {
  const auto breach = [&](const std::string& resource, std::string text) {
    return Breach{item.range, resource, std::move(text)};
  };
  for (const auto& [resource, least] : item.min) {
    if (requests[resource] < least)
      return breach(resource, fmt::format("a {} request below the minimum of {}", resource, least.str()));
  }
  for (const auto& [resource, most] : item.max) {
    if (!limits.has(resource)) return breach(resource, fmt::format("no {} limit, which a maximum demands", resource));
    if (std::max(requests[resource], limits[resource]) > most)
      return breach(resource, fmt::format("more {} than the maximum of {}", resource, most.str()));
  }
  for (const auto& [resource, ratio] : item.ratio) {
    const Quantity::Wide allowed = Quantity::Wide{requests[resource].millis()} * ratio.millis();
    if (limits[resource].positive() && Quantity::Wide{limits[resource].millis()} * 1000 <= allowed) continue;
    return breach(resource, fmt::format("a {} limit that is not within {} times its request", resource, ratio.str()));
  }
  for (const auto& [resource, limit] : limits) {
    if (!item.of_container || requests[resource] <= limit) continue;
    return breach(resource, fmt::format("a {} request above its default limit of {}", resource, limit.str()));
  }
  return std::nullopt;
}

std::optional<Breach> breach_of_pod(const Limits& item, Pod pod) {
  pod.overhead = {};
  if (!item.of_container) return find_breach(item, pod_requests(pod, kAssumedKubernetesMinor), pod_limits(pod));
  for (const Container& container : pod.containers) {
    if (auto breach = find_breach(item, container.wanted.requests, container.wanted.limits)) return breach;
  }
  return std::nullopt;
}

}  // namespace

Pod with_namespace_defaults(v1::Pod pod, const Cluster& cluster) {
  const Namespace& ns = cluster.ns(namespace_of(pod.metadata()));
  v1::PodSpec& spec = *pod.mutable_spec();
  spec.mutable_node_selector()->insert(ns.node_selector.begin(), ns.node_selector.end());
  if (spec.priority_class_name().empty() && !spec.has_priority())
    spec.set_priority_class_name(cluster.default_priority_class);
  if (const auto found = cluster.priority_classes.find(spec.priority_class_name());
      found != cluster.priority_classes.end() && !spec.has_priority()) {
    spec.set_priority(found->second.value);
    if (spec.preemption_policy().empty()) spec.set_preemption_policy(found->second.preemption_policy);
  }
  if (const auto found = cluster.runtime_classes.find(spec.runtime_class_name());
      found != cluster.runtime_classes.end() && !found->first.empty())
    apply_runtime_class(found->second, pod);
  for (const Limits& item : ns.limits) {
    for (auto* containers : {spec.mutable_init_containers(), spec.mutable_containers()}) {
      for (v1::Container& each : *containers) {
        if (!item.of_container) continue;
        fill_defaults(item.default_limit, *each.mutable_resources()->mutable_limits());
        fill_defaults(item.default_request, *each.mutable_resources()->mutable_requests());
      }
    }
  }
  return *Pod::parse(std::move(pod));
}

std::vector<Breach> find_breaches(const Pod& pod, const Cluster& cluster) {
  std::vector<Breach> breaches;
  for (const Limits& item : cluster.ns(namespace_of(pod.metadata())).limits) {
    if (auto breach = breach_of_pod(item, pod)) breaches.push_back(*std::move(breach));
  }
  return breaches;
}

}  // namespace headroom

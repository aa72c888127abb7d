#include "cluster/scheduler/quotas.h"

#include "base/text.h"
#include "model/requests.h"
#include "model/selectors.h"

namespace headroom {
namespace {

bool crosses_namespaces(const v1::Affinity::Pods& affinity) {
  const auto crosses = [](const v1::Affinity::PodTerm& term) {
    return !term.namespaces().empty() || term.has_namespace_selector();
  };
  return std::ranges::any_of(affinity.required_during_scheduling_ignored_during_execution(), crosses) ||
         std::ranges::any_of(affinity.preferred_during_scheduling_ignored_during_execution(), crosses,
                             &v1::Affinity::WeightedPodTerm::pod_affinity_term);
}

bool in_scope(const Quota::Scope& scope, const Pod& pod) {
  const std::string& name = scope.scope_name();
  const v1::PodSpec& spec = pod.spec();
  if (name == "Terminating" || name == "NotTerminating")
    return spec.has_active_deadline_seconds() == (name == "Terminating");
  if (name == "BestEffort" || name == "NotBestEffort")
    return (qos_of(pod) == Qos::kBestEffort) == (name == "BestEffort");
  if (name == "PriorityClass") {
    return requirement_holds(scope.operator_(), scope.values(),
                             spec.priority_class_name().empty() ? nullptr : &spec.priority_class_name());
  }
  return name == "CrossNamespacePodAffinity" && (crosses_namespaces(spec.affinity().pod_affinity()) ||
                                                 crosses_namespaces(spec.affinity().pod_anti_affinity()));
}

}  // namespace

bool quota_covers(const Quota& quota, const Pod& pod) {
  return quota.namespaces.contains(namespace_of(pod.metadata())) &&
         std::ranges::all_of(quota.scopes, [&](const Quota::Scope& scope) { return in_scope(scope, pod); });
}

std::optional<QuotaKey> parse_quota_key(std::string_view key) {
  const auto is_native = [](std::string_view name) {
    return name == kCpu || name == kMemory || name == kEphemeralStorage;
  };
  if (key == kPods || key == "count/pods") return QuotaKey{kPods};
  if (is_native(key) || is_hugepages(key)) return QuotaKey{key};
  const auto [prefix, rest] = split_once(key, '.');
  if (prefix == "limits" && is_native(rest)) return QuotaKey{rest, true};
  if (prefix == "requests" && (is_native(rest) || is_hugepages(rest) || is_extended(rest))) return QuotaKey{rest};
  return std::nullopt;
}

Quantity charge_of(const Pod& pod, const QuotaKey& key) {
  if (key.resource == kPods) return Quantity::from_value(1);
  return (key.is_limit ? pod_limits(pod) : pod_requests(pod, kAssumedKubernetesMinor))[key.resource];
}

bool leaves_unstated(const Pod& pod, const QuotaKey& key) {
  if ((key.resource != kCpu && key.resource != kMemory) || has_pod_level_resources(pod)) return false;
  return std::ranges::any_of(pod.containers, [&](const Container& each) {
    return !(key.is_limit ? each.wanted.limits : each.wanted.requests).has(key.resource);
  });
}

Quantity used_of(const Cluster& cluster, const Quota& quota, std::string_view key) {
  const auto parsed = parse_quota_key(key);
  if (quota.used || !parsed) return quota.used.value_or(ResourceList())[key];
  Quantity used;
  for (const std::string& ns : quota.namespaces) {
    for (const PodGroup* group : cluster.ns(ns).groups) {
      for (const StoredPod* member : group->members) {
        if (const auto pod = Pod::parse(member->object()); pod && quota_covers(quota, *pod))
          used += charge_of(*pod, *parsed);
      }
    }
  }
  return used;
}

}  // namespace headroom

// A migration's source and target pods are charged to the namespace's quotas together.
#include <algorithm>

#include "analysis/cluster/plan.h"
#include "base/text.h"
#include "base/units.h"
#include "model/pod.h"
#include "model/requests.h"
#include "model/selectors.h"

namespace headroom {
namespace {

using Quota = internal::v1::ResourceQuota;

bool crosses_namespaces(const v1::Affinity::Pods& affinity) {
  const auto crosses = [](const v1::Affinity::PodTerm& term) {
    return !term.namespaces().empty() || term.has_namespace_selector();
  };
  return std::ranges::any_of(affinity.required_during_scheduling_ignored_during_execution(), crosses) ||
         std::ranges::any_of(affinity.preferred_during_scheduling_ignored_during_execution(), crosses,
                             &v1::Affinity::WeightedPodTerm::pod_affinity_term);
}

bool in_scope(const Quota::Scope& scope, const v1::Pod& pod) {
  const std::string& name = scope.scope_name();
  const v1::PodSpec& spec = pod.spec();
  if (name == "Terminating" || name == "NotTerminating")
    return spec.has_active_deadline_seconds() == (name == "Terminating");
  if (name == "BestEffort" || name == "NotBestEffort")
    return (qos_of(view_of(pod)) == Qos::kBestEffort) == (name == "BestEffort");
  if (name == "PriorityClass") {
    return requirement_holds(scope.operator_(), scope.values(),
                             spec.priority_class_name().empty() ? nullptr : &spec.priority_class_name());
  }
  return name == "CrossNamespacePodAffinity" && (crosses_namespaces(spec.affinity().pod_affinity()) ||
                                                 crosses_namespaces(spec.affinity().pod_anti_affinity()));
}

bool quota_covers(const Quota& quota, const v1::Pod& pod) {
  if (namespace_of(quota.metadata()) != namespace_of(pod.metadata())) return false;
  for (const std::string& name : quota.spec().scopes()) {
    Quota::Scope scope;
    scope.set_scope_name(name);
    scope.set_operator_("Exists");
    if (!in_scope(scope, pod)) return false;
  }
  return std::ranges::all_of(quota.spec().scope_selector().match_expressions(),
                             [&](const Quota::Scope& scope) { return in_scope(scope, pod); });
}

struct QuotaKey {
  std::string_view resource;
  bool is_limit = false;
};

// Nothing for a key that does not concern pods.
std::optional<QuotaKey> parse_quota_key(std::string_view key) {
  const auto is_native = [](std::string_view name) {
    return name == kCpu || name == kMemory || name == kEphemeralStorage;
  };
  if (key == kPods || key == "count/pods") return QuotaKey{kPods};
  if (is_native(key) || is_hugepages(key)) return QuotaKey{key};
  const auto [prefix, rest] = cut(key, '.');
  if (prefix == "limits" && is_native(rest)) return QuotaKey{rest, true};
  if (prefix == "requests" && (is_native(rest) || is_hugepages(rest) || is_extended(rest))) return QuotaKey{rest};
  return std::nullopt;
}

Quantity charge_of(const v1::Pod& pod, const QuotaKey& key, int minor) {
  if (key.resource == kPods) return Quantity::from_value(1);
  return (key.is_limit ? pod_limits(view_of(pod)) : pod_requests(view_of(pod), minor))[key.resource];
}

// A quota on cpu or memory refuses a pod unless each container states that value.
bool leaves_unstated(const v1::Pod& pod, const QuotaKey& key) {
  if ((key.resource != kCpu && key.resource != kMemory) || has_pod_level_resources(view_of(pod))) return false;
  return std::ranges::any_of(containers_of(pod), [&](const PodContainer& each) {
    return !has_key(key.is_limit ? each.spec->resources().limits() : each.spec->resources().requests(), key.resource);
  });
}

// For a quota that its controller has not filled in yet.
Quantity count_used(const DrainPlan& plan, const Quota& quota, const QuotaKey& key) {
  Quantity used;
  for (const v1::Pod& pod : plan.cluster.pods()) {
    if (!is_finished(pod) && quota_covers(quota, pod)) used += charge_of(pod, key, plan.minor);
  }
  return used;
}

struct QuotaLine {
  std::string quota;
  std::string key;
  Quantity hard;
  Quantity used;
};

void check_room(DrainPlan& plan, const QuotaLine& line, std::vector<Quantity> charges) {
  std::ranges::sort(charges, std::greater());
  if (!charges.front().positive()) return;
  charges.resize(std::min(charges.size(), static_cast<std::size_t>(plan.parallel_migrations())));
  const Quantity one = line.used + charges.front();
  Quantity all = line.used;
  for (const Quantity& charge : charges) all += charge;
  const std::string for_speed = fmt::format("{} for {} at once", all.str(), count_of(std::ssize(charges), "migration"));
  if (one <= line.hard) {
    if (all > line.hard) {
      plan.answer.add_warnings(fmt::format("Quota {} slows the drain: {} is {} short of {}.", line.quota, line.key,
                                           (all - line.hard).str(), for_speed));
    }
    return;
  }
  v1::Drain::Blocker& blocker =
      plan.block("QuotaExceeded", line.quota,
                 fmt::format("A migration's target pod needs {} of {} beside its source, and {} of {} is used.",
                             charges.front().str(), line.key, line.used.str(), line.hard.str()),
                 fmt::format("Raise {} to {}{} for the length of the drain.", line.key, one.str(),
                             all > one ? ", or to " + for_speed + "," : ""));
  blocker.set_resource(line.key);
  blocker.set_short_by((one - line.hard).str());
  blocker.set_short_by_parallel((all - line.hard).str());
}

void check_quota(DrainPlan& plan, const Quota& quota, const std::vector<const v1::Pod*>& targets) {
  const std::string name = qualified_name(quota.metadata());
  const bool counted = !quota.status().hard().empty();
  if (!counted)
    plan.answer.add_assumptions(fmt::format("Quota {} has no status yet: its use is counted from the pods.", name));
  const ResourceList used = amounts_of(quota.status().used());
  for (const auto& [text, hard] : amounts_of(counted ? quota.status().hard() : quota.spec().hard())) {
    const auto key = parse_quota_key(text);
    if (!key) continue;
    if (std::ranges::any_of(targets, [&](const v1::Pod* pod) { return leaves_unstated(*pod, *key); })) {
      plan.block("QuotaExceeded", name,
                 fmt::format("It demands {} of every container, and a migration's target pod does not state it.", text),
                 fmt::format("Add a LimitRange with a default for {}, or take that key out of the quota.", text))
          .set_resource(text);
    } else if (counted && !used.has(text)) {
      plan.block("QuotaExceeded", name,
                 fmt::format("Its status has no used figure for {}, so the API server refuses every new pod.", text),
                 "Wait for the quota controller, or mend it.")
          .set_resource(text);
    } else {
      std::vector<Quantity> charges;
      charges.reserve(targets.size());
      for (const v1::Pod* pod : targets) charges.push_back(charge_of(*pod, *key, plan.minor));
      check_room(plan, {name, text, hard, counted ? used[text] : count_used(plan, quota, *key)}, std::move(charges));
    }
  }
}

}  // namespace

void check_quotas(DrainPlan& plan) {
  for (const Quota& quota : plan.cluster.quotas()) {
    std::vector<const v1::Pod*> targets;
    for (const Departure& departure : plan.departures) {
      if (departure.way == Departure::Way::kMigrates && !departure.target_waits &&
          quota_covers(quota, departure.successor))
        targets.push_back(&departure.successor);
    }
    if (!targets.empty()) check_quota(plan, quota, targets);
  }
}

}  // namespace headroom

// A migration's source and target pods are charged to the namespace's quotas together.
#include <algorithm>

#include "base/text.h"
#include "base/units.h"
#include "cluster/drain/plan.h"
#include "cluster/scheduler/limit_ranges.h"
#include "model/pod.h"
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

bool quota_covers(const Quota& quota, const Pod& pod) {
  return quota.namespaces.contains(namespace_of(pod.metadata())) &&
         std::ranges::all_of(quota.scopes, [&](const Quota::Scope& scope) { return in_scope(scope, pod); });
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
  const auto [prefix, rest] = split_once(key, '.');
  if (prefix == "limits" && is_native(rest)) return QuotaKey{rest, true};
  if (prefix == "requests" && (is_native(rest) || is_hugepages(rest) || is_extended(rest))) return QuotaKey{rest};
  return std::nullopt;
}

Quantity charge_of(const Pod& pod, const QuotaKey& key) {
  if (key.resource == kPods) return Quantity::from_value(1);
  return (key.is_limit ? pod_limits(pod) : pod_requests(pod, kAssumedKubernetesMinor))[key.resource];
}

// A quota on cpu or memory refuses a pod unless each container states that value.
bool leaves_unstated(const Pod& pod, const QuotaKey& key) {
  if ((key.resource != kCpu && key.resource != kMemory) || has_pod_level_resources(pod)) return false;
  return std::ranges::any_of(pod.containers, [&](const Container& each) {
    return !(key.is_limit ? each.wanted.limits : each.wanted.requests).has(key.resource);
  });
}

// For a quota that its controller has not filled in yet.
Quantity count_used(const Cluster& cluster, const Quota& quota, const QuotaKey& key) {
  Quantity used;
  for (const std::string& space : quota.namespaces) {
    for (const PodGroup* group : cluster.ns(space).groups) {
      for (const StoredPod* member : group->members) {
        if (const auto pod = Pod::parse(member->object()); pod && quota_covers(quota, *pod))
          used += charge_of(*pod, key);
      }
    }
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

// Of one migration, those that the quota covers.
using NewPods = std::vector<const Pod*>;

bool is_lent(const Cluster& cluster, const Quota& quota, const QuotaKey& key) {
  return quota.from_rancher && cluster.kubevirt.object.metadata().namespace_() == "harvester-system" && key.is_limit &&
         key.resource != kEphemeralStorage;
}

void check_quota(DrainPlan& plan, const Quota& quota, const std::vector<NewPods>& migrations) {
  if (!quota.used)
    plan.answer.add_assumptions(
        fmt::format("Quota {} has no status yet: its use is counted from the pods.", quota.name));
  for (const auto& [text, hard] : quota.hard) {
    const auto key = parse_quota_key(text);
    if (!key) continue;
    bool unstated = false;
    std::vector<Quantity> charges;
    for (const NewPods& pods : migrations) {
      Quantity& charge = charges.emplace_back();
      for (const Pod* pod : pods) {
        charge += charge_of(*pod, *key);
        unstated = unstated || leaves_unstated(*pod, *key);
      }
    }
    if (unstated) {
      plan.block("QuotaExceeded", quota.name,
                 fmt::format("It demands {} of every container, and a migration's target pod does not state it.", text),
                 fmt::format("Add a LimitRange with a default for {}, or take that key out of the quota.", text))
          .set_resource(text);
    } else if (quota.used && !quota.used->has(text)) {
      plan.block("QuotaExceeded", quota.name,
                 fmt::format("Its status has no used figure for {}, so the API server refuses every new pod.", text),
                 "Wait for the quota controller, or fix it.")
          .set_resource(text);
    } else if (is_lent(plan.cluster, quota, *key)) {
      plan.answer.add_assumptions(fmt::format("Harvester raises {} of quota {} for each migration.", text, quota.name));
    } else {
      check_room(plan,
                 {quota.name, text, hard, quota.used ? (*quota.used)[text] : count_used(plan.cluster, quota, *key)},
                 std::move(charges));
    }
  }
}

void check_limit_ranges(DrainPlan& plan, const std::vector<const Departure*>& migrating) {
  std::map<std::pair<std::string, std::string>, std::pair<std::string, std::vector<std::string>>>
      refused;  // by range and resource
  for (const Departure* departure : migrating) {
    std::vector<Breach> breaches = find_breaches(departure->successor->demand.pod, plan.cluster);
    if (breaches.empty() && departure->attachment) breaches = find_breaches(*departure->attachment, plan.cluster);
    for (const Breach& breach : breaches) {
      auto& [text, vms] = refused[{breach.range, breach.resource}];
      text = breach.text;
      vms.push_back(qualified_name(departure->vm->object.metadata()));
    }
  }
  for (const auto& [key, refusal] : refused) {
    plan.block("QuotaExceeded", key.first,
               fmt::format("This LimitRange refuses the target pod of {}: it has {}.", join_some(refusal.second, 3),
                           refusal.first),
               "Relax the LimitRange for the length of the drain.")
        .set_resource(key.second);
  }
}

}  // namespace

void check_quotas(DrainPlan& plan) {
  std::vector<const Departure*> migrating;
  std::set<std::string> with_application_quota;
  for (const Departure& departure : plan.departures) {
    if (!departure.needs_quota()) continue;
    migrating.push_back(&departure);
    const std::string_view space = namespace_of(departure.pod.metadata());
    if (plan.cluster.ns(space).has_application_quota) with_application_quota.emplace(space);
  }
  if (migrating.empty()) return;
  plan.note_unlisted("clusterresourcequotas");
  plan.note_unlisted("applicationawareresourcequotas");
  for (const std::string& space : with_application_quota)
    plan.answer.add_not_checked("the application-aware quota of namespace " + space);
  check_limit_ranges(plan, migrating);
  for (const Quota& quota : plan.cluster.quotas) {
    std::vector<NewPods> migrations;
    for (const Departure* departure : migrating) {
      NewPods pods{&departure->successor->demand.pod};
      if (departure->attachment) pods.push_back(&*departure->attachment);
      std::erase_if(pods, [&](const Pod* pod) { return !quota_covers(quota, *pod); });
      if (!pods.empty()) migrations.push_back(std::move(pods));
    }
    if (!migrations.empty()) check_quota(plan, quota, migrations);
  }
}

}  // namespace headroom

// A migration's source and target pods are charged to the namespace's quotas together.
#include <algorithm>

#include "base/text.h"
#include "base/units.h"
#include "cluster/drain/plan.h"
#include "cluster/fixes/quota.h"
#include "cluster/scheduler/limit_ranges.h"
#include "cluster/scheduler/quotas.h"

namespace headroom {
namespace {

struct QuotaLine {
  const Quota& quota;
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
      plan.answer.add_warnings(fmt::format("Quota {} slows the drain: {} is {} short of {}.", line.quota.name, line.key,
                                           (all - line.hard).str(), for_speed));
    }
    return;
  }
  v1::Drain::Blocker& blocker =
      plan.block("QuotaExceeded", line.quota.name,
                 fmt::format("A migration's target pod needs {} of {} beside its source, and {} of {} is used.",
                             charges.front().str(), line.key, line.used.str(), line.hard.str()),
                 fmt::format("Raise {} to {}{} for the length of the drain.", line.key, one.str(),
                             all > one ? ", or to " + for_speed + "," : ""));
  ResourceList needed;
  needed.set(line.key, one);
  set_fixes(fixes_for_quota(line.quota, needed, [&](const Quota& raised) { return one <= raised.hard[line.key]; }),
            blocker);
  if (all > one && !blocker.fixes().empty())
    blocker.mutable_fixes(0)->add_side_effects(fmt::format("The drain is slower than with {}.", for_speed));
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
      check_room(plan, {quota, text, hard, used_of(plan.cluster, quota, text)}, std::move(charges));
    }
  }
}

// A quota with a scope counts no claims.
void check_claims(DrainPlan& plan, const Quota& quota, const std::vector<const Departure*>& migrating) {
  for (const auto& [text, hard] : quota.hard) {
    std::vector<Quantity> charges;
    for (const Departure* each : migrating) {
      if (!each->state_claim || !quota.namespaces.contains(namespace_of(each->pod.metadata()))) continue;
      const std::string of_class = each->state_claim->storage_class.value_or("") + ".storageclass.storage.k8s.io/";
      const std::string key = text.starts_with(of_class) ? text.substr(of_class.size()) : text;
      if (key == "persistentvolumeclaims" || key == "count/persistentvolumeclaims")
        charges.push_back(Quantity::from_value(1));
      if (key == "requests.storage") charges.push_back(Quantity::from_value(10 * kMiB, true));
    }
    if (!charges.empty() && quota.scopes.empty() && quota.used)
      check_room(plan, {quota, text, hard, (*quota.used)[text]}, std::move(charges));
  }
}

std::vector<const Pod*> pods_to_come(const Departure& departure) {
  std::vector<const Pod*> pods;
  if (departure.needs_launcher()) pods.push_back(&departure.successor->demand.pod);
  const bool under_way = departure.migrates() && departure.target != nullptr;
  if (departure.attachment && (departure.needs_launcher() || under_way)) pods.push_back(&*departure.attachment);
  return pods;
}

void check_limit_ranges(DrainPlan& plan, const std::vector<const Departure*>& migrating) {
  std::map<std::pair<std::string, std::string>, std::pair<std::string, std::vector<std::string>>>
      refused;  // by range and resource
  for (const Departure* departure : migrating) {
    std::vector<Breach> breaches;
    for (const Pod* pod : pods_to_come(*departure)) {
      if (breaches.empty()) breaches = find_breaches(*pod, plan.cluster);
    }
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
    if (pods_to_come(departure).empty()) continue;
    migrating.push_back(&departure);
    const std::string_view ns = namespace_of(departure.pod.metadata());
    if (plan.cluster.ns(ns).has_application_quota) with_application_quota.emplace(ns);
  }
  if (migrating.empty()) return;
  plan.cluster.note_unlisted("clusterresourcequotas", plan.caveats);
  plan.cluster.note_unlisted("applicationawareresourcequotas", plan.caveats);
  if (plan.cluster.quotas.empty() || plan.cluster.unlisted.contains("resourcequotas")) plan.need("resourcequotas");
  plan.need("limitranges");
  for (const std::string& ns : with_application_quota)
    plan.caveats.add(Caveat::assumed("application-aware quotas let migrations through",
                                     "the application-aware quota of namespace " + ns));
  check_limit_ranges(plan, migrating);
  for (const Quota& quota : plan.cluster.quotas) {
    std::vector<NewPods> migrations;
    for (const Departure* departure : migrating) {
      NewPods pods = pods_to_come(*departure);
      std::erase_if(pods, [&](const Pod* pod) { return !quota_covers(quota, *pod); });
      if (!pods.empty()) migrations.push_back(std::move(pods));
    }
    if (!migrations.empty()) check_quota(plan, quota, migrations);
    check_claims(plan, quota, migrating);
  }
}

}  // namespace headroom

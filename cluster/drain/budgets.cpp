// PodDisruptionBudgets, as the Eviction API applies them.
#include <algorithm>

#include "base/text.h"
#include "base/units.h"
#include "cluster/drain/plan.h"
#include "cluster/fixes/budget.h"
#include "kubevirt/releases.h"
#include "model/selectors.h"

namespace headroom {
namespace {

// KubeVirt's own budgets hold a VM only until it has moved.
bool is_kubevirts_own(const Budget& budget) {
  return budget.metadata().name().starts_with("kubevirt-disruption-budget-") ||
         std::ranges::any_of(budget.metadata().owner_references(), [](const v1::OwnerReference& owner) {
           return owner.kind().starts_with("VirtualMachineInstance");
         });
}

bool budget_selects(const Budget& budget, const v1::ObjectMeta& pod) {
  return namespace_of(budget.metadata()) == namespace_of(pod) && budget.spec().has_selector() &&
         selects(budget.spec().selector(), pod.labels());
}

std::vector<const StoredPod*> pods_under(const Cluster& cluster, const Budget& budget) {
  std::vector<const StoredPod*> pods;
  for (const PodGroup* group : cluster.ns(namespace_of(budget.metadata())).groups) {
    if (budget_selects(budget, group->sample.metadata()))
      pods.insert(pods.end(), group->members.begin(), group->members.end());
  }
  return pods;
}

bool is_healthy(const StoredPod* pod) { return pod->ready && !pod->terminating; }

bool has_ready_replica_elsewhere(const DrainPlan& plan, const v1::ObjectMeta& primary) {
  constexpr std::string_view kDatabase = "cnpg.io/cluster";
  return std::ranges::any_of(plan.cluster.ns(namespace_of(primary)).groups, [&](const PodGroup* group) {
    const StringMap& labels = group->sample.metadata().labels();
    return lookup(labels, kDatabase) == lookup(primary.labels(), kDatabase) &&
           lookup(labels, "cnpg.io/podRole") != "pooler" &&
           std::ranges::any_of(group->members, [&](const StoredPod* each) {
             return is_healthy(each) && !plan.drains(each->cluster_node);
           });
  });
}

bool guards_instance_manager(const Budget& budget) {
  return lookup(budget.spec().selector().match_labels(), "longhorn.io/component") == "instance-manager";
}

// Empty unless the pod's operator opens the budget once the node is cordoned.
std::string lifted_by_operator(DrainPlan& plan, const Budget& budget, const v1::ObjectMeta& pod) {
  const StringMap& wanted = budget.spec().selector().match_labels();
  if (guards_instance_manager(budget)) {
    plan.need("replicas");
    return "Longhorn deletes it after the cordon, once each volume there has a healthy replica elsewhere";
  }
  const bool primary = lookup(wanted, "cnpg.io/instanceRole") == "primary" || lookup(wanted, "role") == "primary";
  if (primary && has_key(pod.labels(), "cnpg.io/cluster") && has_ready_replica_elsewhere(plan, pod))
    return "CloudNativePG switches over to a replica after the cordon";
  return "";
}

// For a budget that its controller has not filled in yet.
Budget with_counted_status(const DrainPlan& plan, Budget budget) {
  Budget::Status& status = *budget.mutable_status();
  const std::vector<const StoredPod*> pods = pods_under(plan.cluster, budget);
  status.set_expected_pods(static_cast<int>(pods.size()));
  status.set_current_healthy(static_cast<int>(std::ranges::count_if(pods, is_healthy)));
  count_disruptions(budget);
  return budget;
}

// A pod that is not ready may go without using up the budget, if the policy allows.
bool leaves_freely(const Budget& budget, const StoredPod* pod) {
  if (is_healthy(pod)) return false;
  return budget.spec().unhealthy_pod_eviction_policy() == "AlwaysAllow" ||
         (budget.status().current_healthy() >= budget.status().desired_healthy() &&
          budget.status().desired_healthy() > 0);
}

std::string budget_fix(const Budget& budget) {
  const Budget::Status& status = budget.status();
  if (status.current_healthy() < status.expected_pods() && status.desired_healthy() < status.expected_pods()) {
    const std::int64_t lacking = std::int64_t{status.desired_healthy()} + 1 - status.current_healthy();
    return fmt::format("Bring {} back to health, or relax the budget.",
                       count_of(std::max<std::int64_t>(lacking, 1), "more pod"));
  }
  return budget.spec().max_unavailable().empty() ? "Lower minAvailable, or add a replica on another node."
                                                 : "Raise maxUnavailable.";
}

void block_by_budget(DrainPlan& plan, const Budget& budget, int needed, const Departure& covered,
                     const std::string& message, const std::string& advice) {
  v1::Drain::Blocker& blocker = plan.block("DisruptionBudget", qualified_name(budget.metadata()), message, advice);
  if (plan.afterwards && plan.work.searches_left-- > 0)
    set_fixes(fixes_for_budget(budget, needed, *covered.pod.object, *plan.afterwards), blocker);
}

void check_budget(DrainPlan& plan, const Budget& budget, const std::vector<const Departure*>& covered) {
  const std::string name = qualified_name(budget.metadata());
  const Budget::Status& status = budget.status();
  std::vector<std::string> held;
  int never_replaced = 0;
  for (const Departure* departure : covered) {
    if (leaves_freely(budget, departure->stored)) continue;
    held.push_back(departure->name);
    if (departure->outcome == Departure::EvictionOutcome::kEnds || departure->stranded) ++never_replaced;
  }
  if (held.empty()) return;
  const int needed = never_replaced + (std::ssize(held) > never_replaced ? 1 : 0);
  const std::string lifted = lifted_by_operator(plan, budget, covered.front()->pod.metadata());
  const auto last = guards_instance_manager(budget)
                        ? last_longhorn_replicas(plan, covered.front()->stored->cluster_node->name)
                        : std::vector<std::string>();
  if (!last.empty()) {
    plan.block("DisruptionBudget", name,
               fmt::format("Longhorn keeps it while this node has the last healthy replica of {}.", join_some(last, 5)),
               "Give each such volume a replica on another node, or set Longhorn's node-drain-policy to "
               "block-for-eviction-if-contains-last-replica, so that it moves them itself.");
  } else if (!lifted.empty()) {
    plan.answer.add_warnings(fmt::format("Budget {} holds {} for now: {}.", name, join_some(held, 3), lifted));
  } else if (status.disruptions_allowed() <= 0) {
    block_by_budget(plan, budget, needed, *covered.front(),
                    fmt::format("It allows no disruption ({} healthy, {} wanted), and covers {}.",
                                status.current_healthy(), status.desired_healthy(), join_some(held, 3)),
                    budget_fix(budget));
  } else if (never_replaced > status.disruptions_allowed()) {
    block_by_budget(plan, budget, needed, *covered.front(),
                    fmt::format("It allows {}, and covers {} here that nothing replaces on another node.",
                                count_of(status.disruptions_allowed(), "disruption"), count_of(never_replaced, "pod")),
                    "Start their replacements on other nodes first, or relax the budget.");
  } else if (needed > status.disruptions_allowed()) {
    plan.caveats.doubt(
        fmt::format("whether kubectl evicts the other pods of budget {} before the {} that nothing "
                    "replaces, which would use it up",
                    name, count_of(never_replaced, "pod")));
  } else if (std::ssize(held) > status.disruptions_allowed()) {
    plan.answer.add_warnings(fmt::format("Budget {} lets its {} go {} at a time, each after a replacement is ready.",
                                         name, count_of(std::ssize(held), "pod"), status.disruptions_allowed()));
  }
}

// KubeVirt's webhook answers an eviction first. Before release 1.5 it lets the second try through to the budgets.
bool reaches_budget(DrainPlan& plan, const Departure& departure, const std::string& budget) {
  if (!departure.migrates() || !plan.cluster.kubevirt.since(kubevirt_since::kWebhookPrecedesBudgets)) return true;
  if (plan.cluster.kubevirt.version) {
    plan.answer.add_warnings(fmt::format("Budget {} does not hold back the migration of {}.", budget, departure.name));
  } else {
    plan.caveats.doubt(
        fmt::format("whether budget {} holds {}: no KubeVirt object gives its version", budget, departure.name));
  }
  return false;
}

void check_users_budget(DrainPlan& plan, const Budget& budget, const std::vector<Budget>& all) {
  const std::string name = qualified_name(budget.metadata());
  std::vector<const Departure*> covered;
  for (const Departure& departure : plan.departures) {
    const v1::ObjectMeta& pod = departure.pod.metadata();
    if (!budget_selects(budget, pod) || departure.pod.object->status().phase() == "Pending" ||
        !reaches_budget(plan, departure, name))
      continue;
    const auto other = std::ranges::find_if(all, [&](const Budget& each) {
      return (&each < &budget || is_kubevirts_own(each)) && budget_selects(each, pod);
    });
    if (other != all.end()) {
      plan.block("DisruptionBudget", name,
                 fmt::format("{} is covered by {} too, and the API server evicts no pod that has two budgets.",
                             departure.name, qualified_name(other->metadata())),
                 is_kubevirts_own(*other) ? "Leave VMs out of its selector, or upgrade KubeVirt to 1.5."
                                          : "Narrow the selector of one of them, or delete one.");
      return;
    }
    covered.push_back(&departure);
  }
  if (covered.empty()) return;
  if (budget.has_status()) return check_budget(plan, budget, covered);
  plan.answer.add_assumptions(fmt::format("Budget {} has no status yet: it is counted from the pods.", name));
  check_budget(plan, with_counted_status(plan, budget), covered);
}

}  // namespace

void check_budgets(DrainPlan& plan) {
  if (plan.query.deletes || plan.departures.empty()) return;
  plan.need("poddisruptionbudgets");
  std::set<std::string_view> namespaces;
  for (const Departure& departure : plan.departures) namespaces.insert(namespace_of(departure.pod.metadata()));
  for (const std::string_view ns : namespaces) {
    const std::vector<Budget>& budgets = plan.cluster.ns(ns).budgets;
    for (const Budget& budget : budgets) {
      if (!is_kubevirts_own(budget)) check_users_budget(plan, budget, budgets);
    }
  }
}

}  // namespace headroom

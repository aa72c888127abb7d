// PodDisruptionBudgets, as the Eviction API applies them.
#include <algorithm>

#include "analysis/cluster/plan.h"
#include "base/text.h"
#include "base/units.h"
#include "model/pod.h"
#include "model/selectors.h"

namespace headroom {
namespace {

using Budget = internal::v1::DisruptionBudget;

// These hold a VM only until it has moved.
bool is_kubevirts_own(const Budget& budget) {
  return budget.metadata().name().starts_with("kubevirt-disruption-budget-") ||
         std::ranges::any_of(budget.metadata().owner_references(), [](const v1::OwnerReference& owner) {
           return owner.kind().starts_with("VirtualMachineInstance");
         });
}

bool budget_selects(const Budget& budget, const v1::Pod& pod) {
  return namespace_of(budget.metadata()) == namespace_of(pod.metadata()) && budget.spec().has_selector() &&
         selects(budget.spec().selector(), pod.metadata().labels());
}

bool is_healthy(const v1::Pod& pod) {
  const v1::Condition* ready = find_condition(pod.status().conditions(), "Ready");
  return (ready == nullptr || ready->status() == "True") && pod.status().phase() != "Pending" &&
         pod.metadata().deletion_timestamp().empty();
}

// A count, or a percentage that is rounded up.
int scaled_count(std::string_view text, int total) {
  const bool percent = text.ends_with('%');
  const auto number = parse_int(percent ? text.substr(0, text.size() - 1) : text).value_or(0);
  const auto bounded = std::clamp<std::int64_t>(number, 0, percent ? 100 : 1'000'000);
  return static_cast<int>(percent ? (bounded * total + 99) / 100 : bounded);
}

// For a budget that its controller has not filled in yet.
Budget with_counted_status(const DrainPlan& plan, Budget budget) {
  Budget::Status& status = *budget.mutable_status();
  for (const v1::Pod& pod : plan.cluster.pods()) {
    if (is_finished(pod) || !budget_selects(budget, pod)) continue;
    status.set_expected_pods(status.expected_pods() + 1);
    if (is_healthy(pod)) status.set_current_healthy(status.current_healthy() + 1);
  }
  const int total = status.expected_pods();
  status.set_desired_healthy(budget.spec().max_unavailable().empty()
                                 ? scaled_count(budget.spec().min_available(), total)
                                 : std::max(total - scaled_count(budget.spec().max_unavailable(), total), 0));
  status.set_disruptions_allowed(std::max(status.current_healthy() - status.desired_healthy(), 0));
  return budget;
}

// A pod that is not ready may go without using up the budget, if the policy allows.
bool leaves_freely(const Budget& budget, const v1::Pod& pod) {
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

void check_budget(DrainPlan& plan, const Budget& budget, const std::vector<const Departure*>& covered) {
  const std::string name = qualified_name(budget.metadata());
  const Budget::Status& status = budget.status();
  std::vector<std::string> held;
  int never_replaced = 0;
  for (const Departure* departure : covered) {
    if (leaves_freely(budget, *departure->pod)) continue;
    held.push_back(departure->name);
    if (departure->vm == nullptr && controller_of(departure->pod->metadata()) == nullptr) ++never_replaced;
  }
  if (held.empty()) return;
  if (status.disruptions_allowed() <= 0) {
    plan.block("DisruptionBudget", name,
               fmt::format("It allows no disruption ({} healthy, {} wanted), and covers {}.", status.current_healthy(),
                           status.desired_healthy(), join_some(held, 3)),
               budget_fix(budget));
  } else if (never_replaced > status.disruptions_allowed()) {
    plan.block("DisruptionBudget", name,
               fmt::format("It allows {}, and covers {} here that no controller replaces.",
                           count_of(status.disruptions_allowed(), "disruption"), count_of(never_replaced, "pod")),
               "Start their replacements on other nodes first, or relax the budget.");
  } else if (std::ssize(held) > status.disruptions_allowed()) {
    plan.answer.add_warnings(fmt::format("Budget {} lets its {} go {} at a time, each after a replacement is ready.",
                                         name, count_of(std::ssize(held), "pod"), status.disruptions_allowed()));
  }
}

}  // namespace

void check_budgets(DrainPlan& plan) {
  std::map<const Departure*, std::string> first_budget;
  for (const Budget& budget : plan.cluster.budgets()) {
    if (is_kubevirts_own(budget)) continue;
    const std::string name = qualified_name(budget.metadata());
    std::vector<const Departure*> covered;
    std::string overlap;
    for (const Departure& departure : plan.departures) {
      if (!budget_selects(budget, *departure.pod) || departure.pod->status().phase() == "Pending") continue;
      covered.push_back(&departure);
      const auto [first, alone] = first_budget.emplace(&departure, name);
      if (!alone)
        overlap = fmt::format("{} is covered by {} too, and the API server evicts no pod that has two budgets.",
                              departure.name, first->second);
    }
    if (!overlap.empty()) {
      plan.block("DisruptionBudget", name, overlap, "Narrow the selector of one of them, or delete one.");
    } else if (budget.has_status()) {
      check_budget(plan, budget, covered);
    } else if (!covered.empty()) {
      plan.answer.add_assumptions(fmt::format("Budget {} has no status yet: it is counted from the pods.", name));
      check_budget(plan, with_counted_status(plan, budget), covered);
    }
  }
}

}  // namespace headroom

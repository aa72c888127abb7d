// Where a drain's pods go, and which are stranded.
#include "analysis/admission/wording.h"
#include "base/units.h"
#include "cluster/drain/plan.h"

namespace headroom {
namespace {

using Strategy = Simulation::Strategy;

struct Outcome : NodeChoice {
  const Departure* departure = nullptr;
};

std::vector<Outcome> try_placing(const DrainPlan& plan, const std::vector<const Departure*>& order, Strategy strategy) {
  Simulation simulation(plan.view, plan.query.targets, plan.filters);
  for (const ClusterNode* node : plan.nodes) simulation.cordon(*node);
  for (const StoredPod* pod : plan.superseded) simulation.remove_pod(*pod);
  // A migration's source runs until its target does.
  for (const Departure& each : plan.departures) {
    if (each.outcome != Departure::EvictionOutcome::kMigrates && each.outcome != Departure::EvictionOutcome::kStuck)
      simulation.remove_pod(*each.stored);
  }
  std::vector<Outcome> outcomes(order.size());
  // A pod that waits is tried again once others have moved.
  for (bool moved = true; std::exchange(moved, false);) {
    for (std::size_t i = 0; i < order.size(); ++i) {
      if (outcomes[i].host != nullptr) continue;
      outcomes[i] = {simulation.place(*order[i]->successor, strategy, order[i]->vm != nullptr), order[i]};
      if (outcomes[i].host == nullptr) continue;
      simulation.remove_pod(*order[i]->stored);
      moved = true;
    }
  }
  return outcomes;
}

// Largest first, while there is still a choice; a pod that wants to be beside others comes after them.
std::vector<const Departure*> placing_order(const DrainPlan& plan) {
  std::vector<const Departure*> order;
  for (const Departure& departure : plan.departures) {
    if (departure.successor) order.push_back(&departure);
  }
  std::ranges::stable_sort(order, std::greater(), [](const Departure* each) {
    const PodDemand& demand = each->successor->demand;
    const bool follows =
        !demand.pod.spec().affinity().pod_affinity().required_during_scheduling_ignored_during_execution().empty();
    return std::tuple(!follows, demand.requests[kCpu], demand.requests[kMemory], demand.disk.writes);
  });
  return order;
}

bool all_placed(const std::vector<Outcome>& outcomes) { return std::ranges::all_of(outcomes, &Outcome::host); }

// A pod that could go anywhere may have taken the only room of another, so each round lets the stranded choose first.
std::optional<std::vector<Outcome>> find_tight_placement(const DrainPlan& plan, std::vector<Outcome> outcomes) {
  constexpr int kMostRounds = 4;
  for (int round = 0; round < kMostRounds; ++round) {
    if (round > 0) std::ranges::stable_partition(outcomes, [](const Outcome& each) { return each.host == nullptr; });
    std::vector<const Departure*> order(outcomes.size());
    std::ranges::transform(outcomes, order.begin(), &Outcome::departure);
    outcomes = try_placing(plan, order, Strategy::kPack);
    if (all_placed(outcomes)) return outcomes;
    if (outcomes.front().host == nullptr) break;  // not even with the first choice
  }
  return std::nullopt;
}

void block_for_no_target(DrainPlan& plan, const Outcome& outcome) {
  const Departure& departure = *outcome.departure;
  const PodDemand& demand = departure.successor->demand;
  std::map<std::string, int> counts;
  bool short_of_room = false;
  for (const auto& [reason, nodes] : outcome.refusals) {
    counts[text_of(reason).with_advice()] += nodes;
    const auto* filtered = std::get_if<reason::Filtered>(&reason);
    short_of_room = short_of_room || (filtered != nullptr && filtered->by == reason::Filtered::By::kResource);
  }
  std::vector<std::string> reasons;
  reasons.reserve(counts.size());
  for (const auto& [text, nodes] : counts) reasons.push_back(fmt::format("{} {}", count_of(nodes, "node"), text));
  if (outcome.doubtful)
    return plan.answer.add_unknown(
        fmt::format("whether a node can take {}: {}", departure.name, join_some(reasons, 6)));
  std::vector<std::string> needs;
  for (const auto& [resource, amount] : demand.requests) {
    if (resource != kPods && amount.positive()) needs.push_back(fmt::format("{} of {}", amount.str(), resource));
  }
  if (demand.disk.writes > 0) needs.push_back(format_bytes(*demand.disk.writes) + " of writable disk");
  plan.block("NoTarget", departure.name,
             (reasons.empty() ? "There is no other node."
                              : fmt::format("No other node can take it: {}.", join_some(reasons, 6))) +
                 (departure.migrates() ? "" : " kubectl itself would finish, and leave it Pending."),
             fmt::format("Free or add a node that it may run on{}{}.", needs.empty() ? "" : ", with ", join(needs)));
  if (short_of_room && priority_of(*demand.pod.object) > plan.cluster.lowest_priority())
    plan.answer.add_not_checked(fmt::format("whether {} would preempt pods of a lower priority", departure.name));
}

// The scheduler does not read the agents' reports, unless it has the extender.
void warn_of_rejecting_node(DrainPlan& plan, const Outcome& outcome) {
  const Outcome::RejectingNode& rejecting = *outcome.rejecting;
  const std::string& name = outcome.departure->name;
  const std::string where =
      fmt::format("{}, a node {}", rejecting.host->cluster_node->name, text_of(rejecting.reason).brief);
  const std::string& scheduler = outcome.departure->pod.spec().scheduler_name();
  if (rejecting.rejects && rejecting.preferred && (scheduler.empty() || scheduler == "default-scheduler")) {
    return plan.answer.add_unknown(fmt::format(
        "whether {} ever gets to {}: without headroom-extender the scheduler prefers {}, whose kubelet rejects it each "
        "time; cordon that node for the drain",
        name, outcome.host->cluster_node->name, where));
  }
  plan.answer.add_warnings(fmt::format("Without headroom-extender the scheduler may send {} to {}.", name, where));
}

}  // namespace

void place_departures(DrainPlan& plan) {
  const std::vector<const Departure*> order = placing_order(plan);
  if (order.empty()) return;
  std::vector<Outcome> outcomes = try_placing(plan, order, Strategy::kSpread);
  if (!all_placed(outcomes)) {
    if (auto packed = find_tight_placement(plan, outcomes)) {
      outcomes = *std::move(packed);
      plan.answer.add_warnings(
          "The pods fit only when packed as shown; the scheduler spreads them, and may strand one.");
    }
  }

  std::set<std::string> unreported;
  std::map<std::string, std::vector<std::string>> unchecked;  // with the pods that each concerns
  for (const Outcome& outcome : outcomes) {
    const Departure& departure = *outcome.departure;
    for (const std::string& what : departure.successor->unchecked) {
      if (std::ranges::count(unchecked[what], departure.name) == 0) unchecked[what].push_back(departure.name);
    }
    if (outcome.host == nullptr) {
      block_for_no_target(plan, outcome);
      continue;
    }
    if (outcome.rejecting) warn_of_rejecting_node(plan, outcome);
    v1::Drain::Placement& placement = *plan.answer.add_placements();
    placement.set_pod(departure.name);
    placement.set_node(outcome.host->cluster_node->name);
    placement.set_live_migration(departure.migrates());
    if (!outcome.host->kubelet_known) unreported.insert(placement.node());
  }
  if (!unreported.empty()) {
    plan.answer.add_not_checked(
        fmt::format("whole cores, NUMA and real disk space on {}: no fresh report from an agent",
                    join_some({unreported.begin(), unreported.end()}, 5)));
  }
  for (const auto& [what, pods] : unchecked)
    plan.answer.add_not_checked(fmt::format("for {}, {}", join_some(pods, 3), what));
  plan.note_unlisted("nodemaintenances");
}

}  // namespace headroom

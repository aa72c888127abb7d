// Where a drain's pods go, and which are stranded.
#include "cluster/fixes/placement.h"

#include "analysis/admission/wording.h"
#include "base/text.h"
#include "base/units.h"
#include "cluster/drain/plan.h"
#include "cluster/scheduler/preemption.h"
#include "cluster/scheduler/witness.h"

namespace headroom {
namespace {

using EvictionOutcome = Departure::EvictionOutcome;

Simulation once_evicted(const DrainPlan& plan) {
  Simulation simulation(plan.view, plan.query.targets, plan.work.filters);
  for (const ClusterNode* node : plan.nodes) simulation.cordon(*node);
  for (const StoredPod* pod : plan.superseded) simulation.remove_pod(*pod);
  // A migration's source runs until its target does.
  for (const Departure& each : plan.departures) {
    if (each.outcome != EvictionOutcome::kMigrates && each.outcome != EvictionOutcome::kStuck)
      simulation.remove_pod(*each.stored);
  }
  return simulation;
}

std::string room_needed(const PodDemand& demand) {
  std::vector<std::string> needs;
  for (const auto& [resource, amount] : demand.requests) {
    if (resource != kPods && amount.positive()) needs.push_back(fmt::format("{} of {}", amount.str(), resource));
  }
  if (demand.disk.writes > 0) needs.push_back(format_bytes(*demand.disk.writes) + " of writable disk");
  return fmt::format("Free or add a node that it may run on{}{}.", needs.empty() ? "" : ", with ", join(needs));
}

void look_into(const Simulation& simulation, const Departure& departure, std::size_t kinds,
               v1::Drain::Blocker& blocker) {
  const Candidate& successor = *departure.successor;
  for (std::string& each : sample_witnesses(simulation, successor, kinds)) blocker.add_evidence(std::move(each));
  if (const auto preemption = find_preemption(simulation, successor)) {
    blocker.add_evidence(fmt::format("It gets onto {} only by preempting {}.", preemption->node->name(),
                                     join_some(preemption->victim_names(), 5)));
  }
  const v1::Pod& source = *departure.pod.object;
  // The patch of a VM takes a restart, which is what a migration is to avoid.
  const UnplacedPod pod{departure.vm != nullptr ? successor.object() : source, Origin::kSuccessor,
                        departure.migrates() ? std::nullopt : PodOwner::of(source), successor.demand.disk.writes};
  set_fixes(fixes_for_placement(simulation, pod), blocker);
}

void block_for_no_target(DrainPlan& plan, Departure& departure, const Placing::Outcome& outcome) {
  std::vector<std::string> reasons;
  for (auto& [code, text] : outcome.obstacles()) reasons.push_back(std::move(text));
  if (outcome.doubtful)
    return plan.caveats.doubt(fmt::format("whether a node can take {}: {}", departure.name, join_some(reasons, 6)));
  departure.stranded = true;
  v1::Drain::Blocker& blocker =
      plan.block("NoTarget", departure.name,
                 (reasons.empty() ? "There is no other node."
                                  : fmt::format("No other node can take it: {}.", join_some(reasons, 6))) +
                     (departure.migrates() ? "" : " Once evicted, it would stay Pending."),
                 room_needed(departure.successor->demand));
  if (plan.work.searches_left-- > 0) look_into(*plan.afterwards, departure, reasons.size(), blocker);
}

// The scheduler does not read the agents' reports, unless it has the extender.
void warn_of_rejecting_node(DrainPlan& plan, const Departure& departure, const Placing::Outcome& outcome) {
  const NodeChoice::RejectingNode& rejecting = *outcome.rejecting;
  const std::string where = fmt::format("{}, a node {}", rejecting.node->name(), text_of(rejecting.reason).brief);
  const std::string& scheduler = departure.pod.spec().scheduler_name();
  if (rejecting.rejects && rejecting.preferred && (scheduler.empty() || scheduler == "default-scheduler")) {
    return plan.caveats.doubt(fmt::format(
        "whether {} ever gets to {}: without headroom-extender the scheduler prefers {}, whose kubelet rejects it each "
        "time; cordon that node for the drain",
        departure.name, outcome.nodes.front()->name(), where));
  }
  plan.answer.add_warnings(
      fmt::format("Without headroom-extender the scheduler may send {} to {}.", departure.name, where));
}

}  // namespace

void place_departures(DrainPlan& plan) {
  std::vector<Departure*> moving;
  std::vector<Replicas> all;
  for (Departure& each : plan.departures) {
    if (!each.successor) continue;
    moving.push_back(&each);
    all.push_back({.candidate = &*each.successor,
                   .risks = each.vm != nullptr ? Replicas::Risks::kRefused : Replicas::Risks::kIgnored,
                   .sources = {each.stored}});
  }
  if (all.empty()) return;
  Placing placing = place_together(once_evicted(plan), all);
  if (placing.packed)
    plan.answer.add_warnings("The pods fit only when packed as shown; the scheduler spreads them, and may strand one.");
  note_caveats(placing, all, plan.caveats);
  plan.afterwards.emplace(std::move(placing.simulation));
  for (const std::size_t index : largest_first(all)) {
    const Placing::Outcome& outcome = placing.outcomes[index];
    Departure& departure = *moving[index];
    if (outcome.nodes.empty()) {
      block_for_no_target(plan, departure, outcome);
      continue;
    }
    if (outcome.rejecting) warn_of_rejecting_node(plan, departure, outcome);
    v1::Drain::Placement& placement = *plan.answer.add_placements();
    placement.set_pod(departure.name);
    placement.set_node(outcome.nodes.front()->name());
    placement.set_live_migration(departure.migrates());
  }
}

}  // namespace headroom

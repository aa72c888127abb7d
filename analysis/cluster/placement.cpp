// Places the drained pods on the other nodes, one after another.
#include <algorithm>
#include <set>

#include "analysis/cluster/neighbours.h"
#include "analysis/cluster/target.h"
#include "base/text.h"
#include "base/units.h"
#include "model/pod.h"
#include "model/requests.h"
#include "model/selectors.h"

namespace headroom {
namespace {

// By the source's agent, which sees the files, or else by the sizes in the VM's spec.
std::int64_t vm_disk_bytes(const DrainPlan& plan, const Departure& departure, std::vector<std::string>& unsized) {
  Quantity declared;
  bool has_overlay = false;
  for (const auto& volume : departure.vm->spec().volumes()) {
    declared += Quantity::parse(volume.empty_disk().capacity()).value_or(Quantity());
    has_overlay = has_overlay || volume.has_container_disk() || volume.has_ephemeral();
  }
  if (const auto report = plan.query.reports.find(plan.query.node); report != plan.query.reports.end()) {
    for (const v1::NodeSummary::VmDisk& disk : report->second.vm_disks()) {
      if (disk.pod() == departure.name) return std::max(declared.value(), disk.actual_bytes() + disk.promised_bytes());
    }
  }
  if (has_overlay) unsized.push_back(qualified_name(departure.vm->metadata()));
  return declared.value();
}

// Largest first, while there is still a choice; a pod that wants to be beside others comes after them.
std::vector<Demand> list_demands(DrainPlan& plan) {
  std::vector<Demand> demands;
  std::vector<std::string> unsized;
  for (const Departure& departure : plan.departures) {
    if (!departure.needs_target()) continue;
    Demand demand{PodDemand(view_of(departure.successor)), &departure};
    if (departure.vm != nullptr) demand.writes = vm_disk_bytes(plan, departure, unsized);
    demand.writes_to_volume = demand.writes_to_volume || departure.vm != nullptr;
    demands.push_back(std::move(demand));
  }
  std::ranges::stable_sort(demands, std::greater(), [](const Demand& each) {
    const v1::PodSpec& spec = each.departure->successor.spec();
    const bool follows = !spec.affinity().pod_affinity().required_during_scheduling_ignored_during_execution().empty();
    return std::tuple(!follows, each.requests[kCpu], each.requests[kMemory], each.writes);
  });
  if (!unsized.empty()) {
    plan.answer.add_not_checked(fmt::format(
        "the size of the containerDisk and ephemeral volumes of {}: no agent reports it", join_some(unsized, 3)));
  }
  return demands;
}

struct Room {
  std::vector<Target> targets;
  std::vector<Resident> residents;
};

Room survey_room(const DrainPlan& plan) {
  Room room;
  std::map<std::string_view, std::pair<const v1::Node*, std::optional<std::size_t>>> by_name;
  for (const v1::Node& node : plan.cluster.nodes()) {
    const std::string& name = node.metadata().name();
    by_name[name].first = &node;
    if (name == plan.query.node || !selects(plan.query.targets, node.metadata().labels())) continue;
    by_name[name].second = room.targets.size();
    room.targets.emplace_back(plan.query.capacities.at(name), plan.query.reports.contains(name));
  }
  std::set<const v1::Pod*> leaving;
  for (const Departure& departure : plan.departures) leaving.insert(departure.pod);
  for (const v1::Pod& pod : plan.cluster.pods()) {
    const auto found = by_name.find(pod.spec().node_name());
    if (found == by_name.end() || is_finished(pod) || leaving.contains(&pod)) continue;
    const auto& [node, index] = found->second;
    room.residents.push_back({&pod, node});
    if (index) room.targets[*index].add_resident(pod);
  }
  return room;
}

struct Outcome {
  const Demand* demand = nullptr;
  const v1::Node* node = nullptr;
  bool reported = false;
  bool doubtful = false;
  std::map<std::string, int> refusals;  // with how many nodes gave each
};

// The scheduler spreads pods; packing them shows whether they could fit at all.
std::vector<Outcome> place_all(const std::vector<const Demand*>& order, Room room, bool pack) {
  std::vector<Outcome> outcomes;
  for (const Demand* next : order) {
    const Demand& demand = *next;
    Outcome& outcome = outcomes.emplace_back(Outcome{&demand});
    const Neighbourhood neighbourhood(demand.departure->successor, room.residents);
    const auto merit = [&](const Target& target) { return pack ? -target.free_share() : target.free_share(); };
    Target* best = nullptr;
    for (Target& target : room.targets) {
      auto refusal = target.objection(demand);
      if ((!refusal || !refusal->certain) && !neighbourhood.allows(target.node()))
        refusal = {"ruled out by pod affinity or anti-affinity"};
      if (refusal) ++outcome.refusals[refusal->text];
      if (refusal && !refusal->certain) outcome.doubtful = true;
      if (!refusal && (best == nullptr || merit(target) > merit(*best))) best = &target;
    }
    if (best == nullptr) continue;
    best->take(demand);
    room.residents.push_back({&demand.departure->successor, &best->node()});
    outcome.node = &best->node();
    outcome.reported = best->has_report();
  }
  return outcomes;
}

bool all_placed(const std::vector<Outcome>& outcomes) { return std::ranges::all_of(outcomes, &Outcome::node); }

// A pod that could go anywhere may have taken the only room of another, so each round lets the stranded choose first.
std::optional<std::vector<Outcome>> find_tight_placement(std::vector<Outcome> outcomes, const Room& room) {
  constexpr int kMostRounds = 4;
  for (int round = 0; round < kMostRounds; ++round) {
    if (round > 0) std::ranges::stable_partition(outcomes, [](const Outcome& each) { return each.node == nullptr; });
    std::vector<const Demand*> order;
    order.reserve(outcomes.size());
    for (const Outcome& outcome : outcomes) order.push_back(outcome.demand);
    outcomes = place_all(order, room, true);
    if (all_placed(outcomes)) return outcomes;
  }
  return std::nullopt;
}

void block_for_no_target(DrainPlan& plan, const Outcome& outcome) {
  const Demand& demand = *outcome.demand;
  std::vector<std::string> reasons;
  reasons.reserve(outcome.refusals.size());
  for (const auto& [reason, nodes] : outcome.refusals)
    reasons.push_back(fmt::format("{} {}", count_of(nodes, "node"), reason));
  if (outcome.doubtful)
    return plan.answer.add_unknown(
        fmt::format("whether a node can take {}: {}", demand.departure->name, join_some(reasons, 6)));
  std::vector<std::string> needs;
  for (const auto& [resource, amount] : demand.requests) {
    if (resource != kPods && amount.positive()) needs.push_back(fmt::format("{} of {}", amount.str(), resource));
  }
  if (demand.writes > 0) needs.push_back(format_bytes(*demand.writes) + " of writable disk");
  plan.block("NoTarget", demand.departure->name,
             reasons.empty() ? "There is no other node."
                             : fmt::format("No other node can take it: {}.", join_some(reasons, 6)),
             fmt::format("Free or add a node that it may run on{}{}.", needs.empty() ? "" : ", with ", join(needs)));
}

}  // namespace

void place_departures(DrainPlan& plan) {
  const std::vector<Demand> demands = list_demands(plan);
  if (demands.empty()) return;
  const Room room = survey_room(plan);
  std::vector<const Demand*> order;
  order.reserve(demands.size());
  for (const Demand& demand : demands) order.push_back(&demand);
  std::vector<Outcome> outcomes = place_all(order, room, false);
  if (!all_placed(outcomes)) {
    if (auto packed = find_tight_placement(outcomes, room)) {
      outcomes = *std::move(packed);
      plan.answer.add_warnings(
          "The pods fit only when packed as shown; the scheduler spreads them, and may strand one.");
    }
  }

  std::set<std::string> unreported;
  for (const Outcome& outcome : outcomes) {
    if (outcome.node == nullptr) {
      block_for_no_target(plan, outcome);
      continue;
    }
    v1::Drain::Placement& placement = *plan.answer.add_placements();
    placement.set_pod(outcome.demand->departure->name);
    placement.set_node(outcome.node->metadata().name());
    placement.set_live_migration(outcome.demand->departure->vm != nullptr);
    if (!outcome.reported) unreported.insert(placement.node());
  }
  if (!unreported.empty()) {
    plan.answer.add_not_checked(
        fmt::format("whole cores, NUMA and real disk space on {}: no fresh report from an agent",
                    join_some({unreported.begin(), unreported.end()}, 5)));
  }
  plan.answer.add_not_checked("volumes' own topology, host ports, topology spread, namespaces' labels and preemption");
}

}  // namespace headroom

// Many pods, placed one after the other.
#include <numeric>

#include "analysis/admission/wording.h"
#include "base/units.h"
#include "cluster/plan/parts.h"

namespace headroom {
namespace {

using Strategy = Simulation::Strategy;

// Those with no choice, then the largest. A pod that wants to be beside others comes after them.
std::vector<std::size_t> largest_first(const std::vector<Replicas>& all) {
  std::vector<std::size_t> order(all.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](std::size_t index) {
    const PodDemand& demand = all[index].candidate->demand;
    return std::tuple(all[index].hosts.has_value(), !demand.pod.spec().affinity().has_pod_affinity(),
                      demand.requests[kCpu], demand.requests[kMemory]);
  });
  return order;
}

void place_daemons(Simulation& simulation, const Replicas& daemons, Placing::Outcome& outcome) {
  for (NodeChoice& choice : simulation.place_on(*daemons.candidate, *daemons.hosts)) {
    if (choice.host != nullptr) outcome.hosts.push_back(choice.host);
    std::ranges::move(choice.refusals, std::back_inserter(outcome.refusals));
    outcome.doubtful = outcome.doubtful || choice.doubtful;
  }
}

bool place_one(Simulation& simulation, const Candidate& candidate, Strategy strategy, Placing::Outcome& outcome) {
  NodeChoice choice = simulation.place(candidate, strategy, !outcome.risk);
  if (choice.host == nullptr && choice.risk) {
    outcome.risk = choice.risk;
    choice = simulation.place(candidate, strategy, false);
  }
  outcome.refusals = std::move(choice.refusals);
  outcome.doubtful = choice.doubtful;
  if (choice.host == nullptr) return false;
  outcome.hosts.push_back(choice.host);
  if (choice.rejecting && choice.rejecting->rejects) outcome.rejecting = choice.rejecting;
  return true;
}

Placing try_order(const Simulation& start, const std::vector<Replicas>& all, const std::vector<std::size_t>& order,
                  Strategy strategy, const PlanQuery& query) {
  Placing placing{start, std::vector<Placing::Outcome>(all.size()), 0, strategy == Strategy::kPack};
  for (const std::size_t index : order) {
    if (all[index].hosts) place_daemons(placing.simulation, all[index], placing.outcomes[index]);
  }
  int placed = 0;
  // A pod that waits is tried again once others have their places.
  for (int before = -1; std::exchange(before, placed) < placed;) {
    for (const std::size_t index : order) {
      Placing::Outcome& outcome = placing.outcomes[index];
      while (!all[index].hosts && std::ssize(outcome.hosts) < all[index].count &&
             place_one(placing.simulation, *all[index].candidate, strategy, outcome))
        query.progress(fmt::format("Placing pods: {} so far", ++placed));
    }
  }
  for (const std::size_t index : order)
    placing.stranded += all[index].count - static_cast<int>(placing.outcomes[index].hosts.size());
  return placing;
}

}  // namespace

Placing place_together(const Simulation& start, const std::vector<Replicas>& all, const PlanQuery& query) {
  std::vector<std::size_t> order = largest_first(all);
  Placing spread = try_order(start, all, order, Strategy::kSpread, query);
  if (spread.stranded == 0 || all.size() == 1) return spread;
  // A pod that could go anywhere may have taken the only room of another, so the stranded then choose first.
  for (int round = 0; round < 2; ++round) {
    Placing packed = try_order(start, all, order, Strategy::kPack, query);
    if (packed.stranded == 0) return packed;
    std::ranges::stable_partition(
        order, [&](std::size_t index) { return std::ssize(packed.outcomes[index].hosts) < all[index].count; });
  }
  return spread;
}

void describe_obstacles(const Placing::Outcome& outcome, Obstacles& obstacles) {
  std::map<std::pair<std::string, std::string>, int> counts;
  for (const auto& [reason, nodes] : outcome.refusals)
    counts[{text_of(reason).code, text_of(reason).with_advice()}] += nodes;
  std::vector<std::pair<std::pair<std::string, std::string>, int>> ordered(counts.begin(), counts.end());
  std::ranges::stable_sort(ordered, std::greater(), [](const auto& each) { return each.second; });
  for (const auto& [why, nodes] : ordered) {
    v1::Plan::Obstacle& obstacle = *obstacles.Add();
    obstacle.set_code(why.first);
    obstacle.set_message(fmt::format("{} {}", count_of(nodes, "node"), why.second));
  }
}

}  // namespace headroom

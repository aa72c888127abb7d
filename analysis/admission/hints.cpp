#include "analysis/admission/hints.h"

#include <algorithm>
#include <limits>
#include <numeric>

namespace headroom {

std::int64_t Need::within(NumaMask mask) const {
  std::int64_t total = 0;
  for (const Supply& supply : supplies) total += (supply.nodes & mask) != 0 ? supply.amount : 0;
  return total;
}

std::int64_t Need::at_best(NumaMask chosen, NumaMask open, int picks) const {
  if (picks == 0) return within(chosen);
  std::array<std::int64_t, kMostNumaNodes> gains;
  const auto end = gains.begin() + std::bit_width(open);
  std::fill(gains.begin(), end, 0);
  for (const Supply& supply : supplies) {
    if ((supply.nodes & chosen) != 0) continue;
    for (NumaMask rest = supply.nodes & open; rest != 0; rest &= rest - 1)
      gains[static_cast<std::size_t>(std::countr_zero(rest))] += supply.amount;
  }
  const auto taken = std::min(gains.begin() + picks, end);
  std::nth_element(gains.begin(), taken, end, std::greater());
  return std::accumulate(gains.begin(), taken, within(chosen));
}

bool HintFamily::holds(NumaMask mask) const { return mask != 0 && may_hold(mask, 0, 0); }

bool HintFamily::may_hold(NumaMask chosen, NumaMask open, int picks) const {
  open &= universe;
  const NumaMask missing = required & ~chosen;
  if ((chosen & ~universe) != 0 || (missing & ~open) != 0 || std::popcount(missing) > picks ||
      std::popcount(open) < picks)
    return false;
  return std::ranges::all_of(needs, [&](const Need& need) {
    return need.at_best(chosen | missing, open & ~missing, picks - std::popcount(missing)) >= need.amount;
  });
}

bool Hints::may_hold(NumaMask chosen, NumaMask open, int picks) const {
  return std::ranges::any_of(families, [&](const HintFamily& each) { return each.may_hold(chosen, open, picks); });
}

bool Hints::prefers(NumaMask mask) const {
  const auto touched = std::ranges::count_if(sockets, [&](NumaMask socket) { return (socket & mask) != 0; });
  return std::popcount(mask) == preferred_width || (!sockets.empty() && touched == preferred_sockets);
}

struct MaskSearch::Goal {
  Possible possible;
  bool closest = false;
  int nearest = 0;  // the least distance between two nodes, and from one to itself
  int own = 0;
  NumaMask best = 0;
  std::int64_t best_distance = std::numeric_limits<std::int64_t>::max();
};

// Leaves the highest open node out before it takes it in, so masks come in ascending order.
void MaskSearch::descend(Goal& goal, NumaMask chosen, NumaMask open, int picks, std::int64_t distance) {
  if (picks == 0) open = 0;
  const std::int64_t pairs_to_come = std::int64_t{picks} * (2 * std::popcount(chosen) + picks - 1);
  if (distance + pairs_to_come * goal.nearest + std::int64_t{picks} * goal.own >= goal.best_distance) return;
  if (std::popcount(open) < picks || !step() || !goal.possible(chosen, open, picks)) return;
  if (picks == 0) {
    goal.best = chosen;
    goal.best_distance = distance;
    return;
  }
  const auto node = static_cast<std::size_t>(std::bit_width(open) - 1);
  descend(goal, chosen, open & ~node_bit(node), picks, distance);
  if (goal.closest) {
    const auto between = [&](std::size_t from, std::size_t to) {
      return machine_.distances[from * machine_.nodes.size() + to];
    };
    distance += between(node, node);
    for (const std::size_t other : nodes_in(chosen)) distance += between(node, other) + between(other, node);
  }
  descend(goal, chosen | node_bit(node), open & ~node_bit(node), picks - 1, distance);
}

NumaMask MaskSearch::find(int width, Possible possible, bool closest) {
  Goal goal{possible, closest && !machine_.distances.empty()};
  if (goal.closest) {
    goal.nearest = goal.own = std::ranges::max(machine_.distances);
    for (std::size_t i = 0; i < machine_.distances.size(); ++i) {
      int& least = i % (machine_.nodes.size() + 1) == 0 ? goal.own : goal.nearest;
      least = std::min(least, machine_.distances[i]);
    }
  }
  descend(goal, 0, machine_.all_nodes(), width, 0);
  return goal.best;
}

int MaskSearch::least_width(Possible possible) {
  int width = 1;
  while (width < std::ssize(machine_.nodes) && find(width, possible) == 0) ++width;
  return width;
}

}  // namespace headroom

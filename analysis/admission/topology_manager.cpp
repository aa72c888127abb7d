#include "analysis/admission/topology_manager.h"

namespace headroom {
namespace {

// A merged hint is preferred only where every list prefers that very mask.
NumaMask best_preferred(const std::vector<Hints>& lists, int widest, bool closest, MaskSearch& search) {
  const auto possible = [&](NumaMask chosen, NumaMask open, int picks) {
    return std::ranges::all_of(lists, [&](const Hints& each) {
      return each.may_hold(chosen, open, picks) && (picks > 0 || each.prefers(chosen));
    });
  };
  for (int width = 1; width <= widest; ++width) {
    if (std::ranges::any_of(lists,
                            [&](const Hints& each) { return each.sockets.empty() && each.preferred_width != width; }))
      continue;
    if (const NumaMask found = search.find(width, possible, closest)) return found;
  }
  return 0;
}

// Whether one hint from each list can have a given intersection: each must keep its nodes, and between them they must
// do without all the others.
class Intersections {
 public:
  Intersections(const std::vector<Hints>& lists, MaskSearch& search) : search_(search) {
    for (const Hints& each : lists) {
      if (!each.empty()) lists_.insert(lists_.end(), static_cast<std::size_t>(each.copies), &each);
    }
  }

  bool empty() const { return lists_.empty(); }

  int widest_least() const {
    int widest = 0;
    for (const Hints* each : lists_) {
      widest = std::max(widest, search_.least_width([&](NumaMask chosen, NumaMask open, int picks) {
        return each->may_hold(chosen, open, picks);
      }));
    }
    return widest;
  }

  // `common` is what the families chosen so far have in common.
  bool possible(NumaMask chosen, NumaMask open, int picks, NumaMask common) {
    if ((chosen & ~common) != 0 || std::popcount(open & common) < picks) return false;
    if (hints_.size() == lists_.size()) return shed(common & ~(chosen | open));
    return std::ranges::any_of(lists_[hints_.size()]->families, [&](const HintFamily& family) {
      if ((family.universe & common) == 0 || !family.holds(family.universe)) return false;
      hints_.emplace_back(&family, family.universe);
      const bool found = possible(chosen, open, picks, common & family.universe);
      hints_.pop_back();
      return found;
    });
  }

 private:
  bool shed(NumaMask unwanted) {
    if (unwanted == 0) return true;
    const NumaMask node = unwanted & -unwanted;
    for (const auto& [family, mask] : hints_) {
      // A hint that gets nothing from the node gives it up at no cost, so no other need be tried.
      const auto gains = [&](const Need& need) { return need.within(node) > 0; };
      if ((family->required & node) == 0 && std::ranges::none_of(family->needs, gains)) return shed(unwanted & ~node);
    }
    for (auto& [family, mask] : hints_) {
      if (!search_.step() || !family->holds(mask & ~node)) continue;
      mask &= ~node;
      const bool found = shed(unwanted & ~node);
      mask |= node;
      if (found) return true;
    }
    return false;
  }

  MaskSearch& search_;
  std::vector<const Hints*> lists_;
  std::vector<std::pair<const HintFamily*, NumaMask>> hints_;
};

// The best width is the largest that any list needs at the least. Narrower ones come next, and then wider ones.
NumaMask best_of_the_rest(const std::vector<Hints>& lists, const Machine& machine, bool closest, MaskSearch& search) {
  Intersections merged(lists, search);
  const int best = merged.widest_least();
  const auto possible = [&](NumaMask chosen, NumaMask open, int picks) {
    return merged.possible(chosen, open, picks, machine.all_nodes());
  };
  for (int rank = 0; rank < std::ssize(machine.nodes) && !merged.empty(); ++rank) {
    if (const NumaMask found = search.find(rank < best ? best - rank : rank + 1, possible, closest)) return found;
  }
  return machine.all_nodes();
}

}  // namespace

std::optional<Affinity> merge_hints(const std::vector<Hints>& lists, const Machine& machine,
                                    const AdmissionPolicy& policy, MaskSearch& search) {
  if (policy.topology == TopologyPolicy::kNone) return Affinity();
  const bool single = policy.topology == TopologyPolicy::kSingleNumaNode;
  const bool closest = policy.prefer_closest_numa && !single;
  const NumaMask preferred =
      lists.empty() ? machine.all_nodes()
                    : best_preferred(lists, single ? 1 : static_cast<int>(machine.nodes.size()), closest, search);
  if (preferred != 0) return Affinity{single && preferred == machine.all_nodes() ? 0 : preferred, true};
  if (policy.topology_rejects()) return std::nullopt;
  return Affinity{best_of_the_rest(lists, machine, closest, search), false};
}

}  // namespace headroom

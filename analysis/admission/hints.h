// A resource manager's NUMA hints. The kubelet lists every mask that would do, of which 34 nodes have 2^34; here they
// are described instead, and searched.
//
// For example, a container asks for 4 CPUs and a NIC. NUMA 0 has 6 CPUs free, and NUMA 1 has 2 and the only NIC.
//
//   manager   the kubelet's hints (* preferred)   here
//   CPU       {0}*, {0,1}                         the masks that hold 4 of {0: 6, 1: 2}; preferred width 1
//   devices   {1}*, {0,1}                         the masks that hold 1 of {1: 1}; preferred width 1
//
// The kubelet intersects one hint from each manager, in every combination. A result is preferred only if each manager
// prefers that very mask, and no mask of one node meets both needs. So `restricted` and `single-numa-node` refuse the
// pod. `best-effort` takes the lowest result of one node: {0}, from {0} and {0,1}. With 4 CPUs free on NUMA 1, both
// would prefer {1}, and every policy would take it.
#pragma once

#include <absl/functional/function_ref.h>

#include <span>
#include <string_view>
#include <vector>

#include "model/machine.h"

namespace headroom {

// What a mask must hold of one resource. A supply counts if any of its nodes is in the mask.
struct Need {
  struct Supply {
    NumaMask nodes = 0;
    std::int64_t amount = 0;
  };

  std::int64_t within(NumaMask mask) const;
  // The most that `chosen` can hold with `picks` more nodes from `open`, or somewhat more.
  std::int64_t at_best(NumaMask chosen, NumaMask open, int picks) const;

  std::string_view resource;
  std::int64_t amount = 0;
  absl::InlinedVector<Supply, 8> supplies;
};

// The masks that lie within `universe`, hold `required` and meet every need.
struct HintFamily {
  bool holds(NumaMask mask) const;
  // False only if no mask made of `chosen` and `picks` more nodes from `open` is in it.
  bool may_hold(NumaMask chosen, NumaMask open, int picks) const;

  NumaMask universe = 0;
  NumaMask required = 0;
  std::vector<Need> needs;
};

struct Hints {
  bool may_hold(NumaMask chosen, NumaMask open, int picks) const;
  bool prefers(NumaMask mask) const;
  bool empty() const {
    return std::ranges::none_of(families, [](const HintFamily& each) { return each.holds(each.universe); });
  }

  std::vector<HintFamily> families;
  int preferred_width = 0;
  int copies = 1;  // the Memory Manager hands in its list once for each type
  // With align-by-socket, any mask on this many of these is preferred too.
  std::vector<NumaMask> sockets;
  int preferred_sockets = 0;
};

// Finds masks in the kubelet's order. Covering several needs at once is hard in general, so its work is bounded.
class MaskSearch {
 public:
  using Possible = absl::FunctionRef<bool(NumaMask chosen, NumaMask open, int picks)>;

  explicit MaskSearch(const Machine& machine) : machine_(machine) {}

  // The lowest mask of that width for which `possible(mask, 0, 0)` holds, or with `closest` the one with the least
  // distance between its nodes. Zero if there is none.
  NumaMask find(int width, Possible possible, bool closest = false);
  // The width of the narrowest mask; or the number of nodes, if there is none.
  int least_width(Possible possible);

  // False once the work is used up. What was found is then not to be trusted.
  bool step() { return --steps_left_ > 0; }
  bool exhausted() const { return steps_left_ <= 0; }

 private:
  struct Goal;
  void descend(Goal& goal, NumaMask chosen, NumaMask open, int picks, std::int64_t distance);

  const Machine& machine_;
  int steps_left_ = 60'000;
};

}  // namespace headroom

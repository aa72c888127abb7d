// distribute-cpus-across-numa: how many CPUs each NUMA node gives.
#pragma once

#include <optional>
#include <vector>

namespace headroom {

struct SpreadRequest {
  std::vector<int> available;  // by node, in the kubelet's order of preference
  int count = 0;
  int unit = 1;  // CPUs are dealt in groups of this size
  int fewest_nodes = 1;
};

struct Spread {
  std::vector<int> cpus;  // by node
  int even = 0;           // what each chosen node gives before the remainder is dealt
};

// Uses the fewest nodes that can give equal shares, and among those the choice that leaves the machine most balanced.
std::optional<Spread> spread_across_numa(const SpreadRequest& request);

}  // namespace headroom

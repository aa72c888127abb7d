#include "analysis/admission/numa_hint.h"

#include <algorithm>
#include <functional>
#include <limits>

namespace headroom {
namespace {

constexpr int kNoWidth = std::numeric_limits<int>::max();

// How many of `sizes` it takes to reach `count`.
int nodes_to_reach(std::vector<int> sizes, int count) {
  std::ranges::sort(sizes, std::greater());
  int used = 0;
  for (const int size : sizes) {
    if (count <= 0) break;
    count -= size;
    ++used;
  }
  return count <= 0 ? used : kNoWidth;
}

}  // namespace

std::optional<CpuSet> align_to_numa(const Machine& machine, const CpuPolicy& policy, const CpuSet& free,
                                    const CpuSet& reusable, int count) {
  if (policy.topology_policy == "none") return machine.online;
  CpuSet chosen;
  int required = 0;
  int missing = count;
  std::vector<const CpuGroup*> optional_nodes;
  std::vector<int> offers;
  std::vector<int> totals;
  for (const CpuGroup& node : machine.numa_nodes) {
    totals.push_back(node.cpus.size());
    const int offer = node.cpus.count_in(free) + node.cpus.count_in(reusable);
    if (node.cpus.meets(reusable)) {
      chosen |= node.cpus;
      missing -= offer;
      ++required;
    } else {
      optional_nodes.push_back(&node);
      offers.push_back(offer);
    }
  }

  int more = nodes_to_reach(offers, missing);
  if (more == kNoWidth) return policy.topology_rejects() ? std::nullopt : std::optional(machine.online);
  const int width = required + more;
  const bool preferred = width == nodes_to_reach(totals, count);
  if (policy.topology_rejects() && !preferred) return std::nullopt;
  if (policy.topology_policy == "single-numa-node" && width != 1) return std::nullopt;

  // The lowest mask of that width: from the highest node down, leave out each one that the lower ones can do without.
  while (more > 0) {
    const int offer = offers.back();
    offers.pop_back();
    if (nodes_to_reach(offers, missing) <= more) continue;
    chosen |= optional_nodes[offers.size()]->cpus;
    missing -= offer;
    --more;
  }
  return chosen;
}

}  // namespace headroom

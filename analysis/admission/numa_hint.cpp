#include "analysis/admission/numa_hint.h"

#include <algorithm>
#include <functional>
#include <limits>

namespace headroom {
namespace {

constexpr int kNoWidth = std::numeric_limits<int>::max();

std::vector<int> largest_first(std::vector<int> sizes) {
  std::ranges::sort(sizes, std::greater());
  return sizes;
}

// How many of `sizes`, which are in descending order, it takes to reach `count`.
int nodes_to_reach(const std::vector<int>& sizes, int count) {
  int used = 0;
  for (const int size : sizes) {
    if (count <= 0) break;
    count -= size;
    ++used;
  }
  return count <= 0 ? used : kNoWidth;
}

// A hint is preferred when it is as narrow as it could be on an empty machine.
bool accepts_width(const CpuPolicy& policy, int width, int preferred_width) {
  if (!policy.topology_rejects()) return true;
  return width == preferred_width && width != kNoWidth && (width == 1 || policy.topology_policy == "restricted");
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

  int more = nodes_to_reach(largest_first(offers), missing);
  if (more == kNoWidth) return policy.topology_rejects() ? std::nullopt : std::optional(machine.online);
  if (!accepts_width(policy, required + more, nodes_to_reach(largest_first(totals), count))) return std::nullopt;

  // The lowest mask of that width: from the highest node down, leave out each one that the lower ones can do without.
  while (more > 0) {
    const int offer = offers.back();
    offers.pop_back();
    if (nodes_to_reach(largest_first(offers), missing) <= more) continue;
    chosen |= optional_nodes[offers.size()]->cpus;
    missing -= offer;
    --more;
  }
  return chosen;
}

int largest_aligned(const Machine& machine, const CpuPolicy& policy, const CpuSet& free, int most, int step) {
  std::vector<int> offers;
  std::vector<int> totals;
  for (const CpuGroup& node : machine.numa_nodes) {
    offers.push_back(node.cpus.count_in(free));
    totals.push_back(node.cpus.size());
  }
  offers = largest_first(std::move(offers));
  totals = largest_first(std::move(totals));
  // Under `restricted` a larger container may pass where a smaller one fails, so there is nothing to bisect.
  while (most > 0 && !accepts_width(policy, nodes_to_reach(offers, most), nodes_to_reach(totals, most))) most -= step;
  return most;
}

}  // namespace headroom

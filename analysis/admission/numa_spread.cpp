#include "analysis/admission/numa_spread.h"

#include <algorithm>
#include <cstdint>
#include <limits>

namespace headroom {
namespace {

using Indexes = std::vector<std::size_t>;

// In lexical order, which decides ties.
std::vector<Indexes> combinations(const Indexes& from, std::size_t size) {
  std::vector<Indexes> all;
  std::vector<char> chosen(from.size());
  std::fill_n(chosen.begin(), size, 1);
  do {
    Indexes& one = all.emplace_back();
    for (std::size_t i = 0; i < from.size(); ++i) {
      if (chosen[i] != 0) one.push_back(from[i]);
    }
  } while (std::prev_permutation(chosen.begin(), chosen.end()));
  return all;
}

// Deals `remainder` round the nodes. False if they run out.
bool deal(const SpreadRequest& request, const Indexes& nodes, int remainder, Spread& spread) {
  for (int before = 0; remainder > 0 && remainder != before;) {
    before = remainder;
    for (const std::size_t node : nodes) {
      if (remainder == 0 || request.available[node] - spread.cpus[node] < request.unit) continue;
      spread.cpus[node] += request.unit;
      remainder -= request.unit;
    }
  }
  return remainder == 0;
}

// What is left always has the same sum, so its sum of squares orders choices as its deviation does.
std::int64_t imbalance(const SpreadRequest& request, const Spread& spread) {
  std::int64_t squares = 0;
  for (std::size_t i = 0; i < spread.cpus.size(); ++i) {
    const std::int64_t left = request.available[i] - spread.cpus[i];
    squares += left * left;
  }
  return squares;
}

std::vector<Spread> spreads_over(const SpreadRequest& request, const Indexes& nodes) {
  const int size = static_cast<int>(nodes.size());
  Spread base{std::vector<int>(request.available.size()), request.count / size / request.unit * request.unit};
  for (const std::size_t node : nodes) {
    if (request.available[node] < base.even) return {};
    base.cpus[node] = base.even;
  }
  const int remainder = request.count - base.even * size;
  if (remainder == 0) return {base};
  // Nodes past the remainder's number of units would be dealt nothing.
  std::vector<Spread> all;
  for (auto takers = static_cast<std::size_t>(std::min(size, remainder / request.unit)); takers > 0; --takers) {
    for (const Indexes& subset : combinations(nodes, takers)) {
      if (Spread spread = base; deal(request, subset, remainder, spread)) all.push_back(std::move(spread));
    }
  }
  return all;
}

}  // namespace

std::optional<Spread> spread_across_numa(const SpreadRequest& request) {
  if (request.count % request.unit != 0) return std::nullopt;
  Indexes nodes(request.available.size());
  for (std::size_t i = 0; i < nodes.size(); ++i) nodes[i] = i;
  const std::size_t most = std::min(nodes.size(), static_cast<std::size_t>(request.count / request.unit));
  std::optional<Spread> best;
  for (auto size = static_cast<std::size_t>(request.fewest_nodes); size <= most && !best; ++size) {
    for (const Indexes& chosen : combinations(nodes, size)) {
      for (Spread& spread : spreads_over(request, chosen)) {
        if (!best || imbalance(request, spread) < imbalance(request, *best)) best = std::move(spread);
      }
    }
  }
  return best;
}

}  // namespace headroom

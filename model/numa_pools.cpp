#include "model/numa_pools.h"

#include <algorithm>

namespace headroom {

const MemoryPool::Table* MemoryPool::table(std::string_view resource) const {
  const auto found = std::ranges::find(tables, resource, &Table::resource);
  return found == tables.end() ? nullptr : &*found;
}

void MemoryPool::take(std::string_view resource, NumaMask nodes, std::int64_t bytes) {
  const auto found = std::ranges::find(tables, resource, &Table::resource);
  for (const std::size_t node : nodes_in(nodes)) {
    uses[node] = {uses[node].assignments + 1, nodes};
    if (found == tables.end()) continue;
    const std::int64_t share = std::min(bytes, found->free[node]);
    found->free[node] -= share;
    bytes -= share;
  }
}

void MemoryPool::release(std::string_view resource, NumaMask nodes, std::int64_t bytes) {
  const auto found = std::ranges::find(tables, resource, &Table::resource);
  for (const std::size_t node : nodes_in(nodes)) {
    uses[node].assignments = std::max(uses[node].assignments - 1, 0);
    if (found == tables.end()) continue;
    const std::int64_t share = std::min(bytes, found->allocatable[node] - found->free[node]);
    found->free[node] += share;
    bytes -= share;
  }
}

}  // namespace headroom

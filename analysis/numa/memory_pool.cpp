#include "analysis/numa/pools.h"

namespace headroom {
namespace {

MemoryPool::Table& table_for(MemoryPool& pool, const std::string& resource) {
  const auto found = std::ranges::lower_bound(pool.tables, resource, {}, &MemoryPool::Table::resource);
  if (found != pool.tables.end() && found->resource == resource) return *found;
  const std::vector<std::int64_t> zeroes(pool.uses.size());
  return *pool.tables.insert(found, {resource, zeroes, zeroes});
}

std::optional<std::size_t> index_of_node(const Machine& machine, int id) {
  const auto mask = machine.mask_of(std::array{id});
  return mask ? std::optional<std::size_t>(std::countr_zero(*mask)) : std::nullopt;
}

Known<MemoryPool> recorded_pool(const NodeState& node, const Machine& machine, const v1::MemoryCheckpoint& file) {
  const Gap foreign{Source::kMemoryCheckpoint, "its NUMA nodes are not this machine's", true};
  MemoryPool pool{.uses = std::vector<MemoryPool::Use>(machine.nodes.size())};
  for (const v1::MemoryCheckpoint::Numa& numa : file.numa()) {
    const auto index = index_of_node(machine, numa.id());
    const auto cells = machine.mask_of(numa.cells());
    if (!index || !cells) return foreign;
    pool.uses[*index] = {numa.assignments(), *cells};
    for (const v1::MemoryCheckpoint::Table& each : numa.tables()) {
      MemoryPool::Table& table = table_for(pool, each.resource());
      table.allocatable[*index] = each.allocatable();
      table.free[*index] = std::min(each.free(), each.allocatable());
    }
  }
  for (const v1::MemoryCheckpoint::Block& block : file.blocks()) {
    const auto nodes = machine.mask_of(block.numa_nodes());
    if (!nodes) return foreign;
    const PodState* pod = node.pod_with_uid(block.pod_uid());
    // A plain init container's block goes when the next container starts.
    const auto is_its_init = [&](const Container& each) {
      return each.name() == block.container() && each.role == PodContainer::Role::kInit;
    };
    const bool ended = pod != nullptr && pod->object->status().phase() == "Running" &&
                       std::ranges::any_of(pod->containers, is_its_init);
    if (pod == nullptr || ended) pool.release(block.resource(), *nodes, block.bytes());
  }
  return pool;
}

bool lacks_its_blocks(const PodState& pod, const v1::MemoryCheckpoint& file) {
  return is_running_pinned(pod) &&
         std::ranges::count(file.blocks(), pod.uid, &v1::MemoryCheckpoint::Block::pod_uid) == 0;
}

}  // namespace

Known<MemoryPool> fresh_memory_pool(const NodeState& node, const KubeletPolicy& policy) {
  HEADROOM_NEED(machine, node.machine);
  MemoryPool pool{.uses = std::vector<MemoryPool::Use>(machine->nodes.size())};
  const auto& nodes = node.readings().topology().numa();
  if (std::ranges::none_of(nodes, &v1::Topology::Numa::memory_bytes))
    return Gap{Source::kTopology, "it has no memory by NUMA node"};
  for (const v1::Topology::Numa& numa : nodes) {
    const auto index = index_of_node(*machine, numa.id());
    if (!index) continue;
    const auto reserved = policy.reserved_memory.find(numa.id());
    const auto set = [&](const std::string& resource, std::int64_t bytes) {
      if (reserved != policy.reserved_memory.end()) bytes -= reserved->second[resource].value();
      MemoryPool::Table& table = table_for(pool, resource);
      table.allocatable[*index] = table.free[*index] = std::max<std::int64_t>(bytes, 0);
    };
    std::int64_t ordinary = numa.memory_bytes();
    for (const auto& [resource, bytes] : numa.hugepages()) {
      set(resource, bytes);
      ordinary = std::max<std::int64_t>(ordinary - bytes, 0);
    }
    set(std::string(kMemory), ordinary);
  }
  return pool;
}

Known<MemoryPool> memory_pool(const NodeState& node) {
  HEADROOM_NEED(policy, node.policy);
  if (policy.admission.memory == MemoryPolicy::kNone) return MemoryPool();
  HEADROOM_NEED(machine, node.machine);
  if (const Gap* gap = node.requested.gap(); gap != nullptr && gap->failed) return *gap;
  if (const auto gap = node.gap_of(Source::kMemoryCheckpoint); gap && gap->failed) return *gap;
  const v1::MemoryCheckpoint& file = node.readings().memory_checkpoint();
  for (const PodState& pod : node.pods) {
    if (!lacks_its_blocks(pod, file)) continue;
    return Gap{Source::kMemoryCheckpoint,
               fmt::format("it has no memory for {}, which is Guaranteed and runs", pod.name), true};
  }
  if (!file.numa().empty()) return recorded_pool(node, *machine, file);
  // A must-gather has the blocks, but not the tables.
  Known<MemoryPool> pool = fresh_memory_pool(node, policy);
  for (const v1::MemoryCheckpoint::Block& block : file.blocks()) {
    const auto nodes = machine->mask_of(block.numa_nodes());
    if (!nodes) return Gap{Source::kMemoryCheckpoint, "its NUMA nodes are not this machine's", true};
    if (pool.get() != nullptr) pool.value().take(block.resource(), *nodes, block.bytes());
  }
  return pool;
}

}  // namespace headroom

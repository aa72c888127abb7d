// The Memory Manager replays its checkpoint on fresh tables, and stops if the two differ.
#include "analysis/numa/pools.h"
#include "analysis/restart/checks.h"
#include "base/text.h"

namespace headroom {
namespace {

constexpr const char* kResetMemoryCheckpoint =
    "Drain the node, stop the kubelet, remove memory_manager_state from its root directory and start it.";

// The first difference, in words.
std::optional<std::string> table_change(const v1::MemoryCheckpoint& file, const Machine& machine,
                                        const MemoryPool& fresh) {
  if (std::ssize(machine.nodes) != file.numa_size())
    return fmt::format("{} NUMA nodes, and there are {}", file.numa_size(), machine.nodes.size());
  for (const v1::MemoryCheckpoint::Numa& numa : file.numa()) {
    const auto mask = machine.mask_of(std::array{numa.id()});
    if (!mask) return fmt::format("NUMA {}, which this machine lacks", numa.id());
    for (const v1::MemoryCheckpoint::Table& table : numa.tables()) {
      const auto now = std::ranges::find(fresh.tables, table.resource(), &MemoryPool::Table::resource);
      const std::int64_t bytes = now == fresh.tables.end() ? 0 : now->allocatable[nodes_in(*mask).front()];
      if (bytes != table.allocatable())
        return fmt::format("{} bytes of {} to give on NUMA {}, and there are now {}", table.allocatable(),
                           table.resource(), numa.id(), bytes);
    }
  }
  return std::nullopt;
}

}  // namespace

void check_memory_checkpoint(const NodeState& node, const KubeletPolicy* next, std::vector<StartFault>& faults) {
  if (!node.readings().has_memory_checkpoint()) return;
  const v1::MemoryCheckpoint& file = node.readings().memory_checkpoint();
  const auto refuse = [&](const char* cause, const std::string& text) {
    faults.push_back({cause, "memory_manager_state " + text, kResetMemoryCheckpoint});
  };
  if (!file.damage().empty()) return refuse("MemoryCheckpointDamaged", "cannot be parsed: " + file.damage());
  if (next == nullptr) return;
  // The gate PodLevelResourceManagers changes what is hashed.
  if (file.has_checksum_matches() && !file.checksum_matches() && !next->admission.pod_level_managers)
    return refuse("MemoryCheckpointDamaged", "has a wrong checksum");
  if (const std::string configured = kMemoryPolicyNames[next->admission.memory]; file.policy_name() != configured) {
    return refuse("MemoryPolicyChanged", fmt::format("is for the policy {}, but {} is configured",
                                                     in_quotes(file.policy_name()), in_quotes(configured)));
  }
  const Known<MemoryPool> fresh = fresh_memory_pool(node, *next);
  if (next->admission.memory != MemoryPolicy::kStatic || file.numa().empty() || fresh.get() == nullptr) return;
  if (const auto change = table_change(file, *node.machine.value(), fresh.value()))
    refuse("MemoryChanged", "was written with " + *change);
}

}  // namespace headroom

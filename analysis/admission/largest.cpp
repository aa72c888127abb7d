#include "analysis/admission/largest.h"

#include <numeric>
#include <set>

#include "analysis/admission/cpu_manager.h"

namespace headroom {
namespace {

// Where the Memory Manager could put a container: any one node, any group in use, or the roomiest unused nodes.
std::set<NumaMask> memory_masks(const MemoryPool& pool, const MemoryPool::Table& table) {
  std::vector<std::size_t> nodes(pool.uses.size());
  std::iota(nodes.begin(), nodes.end(), 0);
  std::ranges::stable_sort(nodes, std::greater(), [&](std::size_t node) { return table.free[node]; });
  std::set<NumaMask> masks;
  NumaMask unused = 0;
  for (const std::size_t node : nodes) {
    if (table.allocatable[node] == 0) continue;
    masks.insert(pool.uses[node].assignments > 0 ? pool.uses[node].cells : node_bit(node));
    if (pool.uses[node].assignments == 0) masks.insert(unused |= node_bit(node));
  }
  return masks;
}

// Under the Memory Manager a Guaranteed container's CPUs and memory must be found on the same nodes.
void fit_to_numa(const NodeCapacity& node, const PodDemand& like, v1::Fit::Largest& largest) {
  const MemoryPool::Table* table = node.memory.get() != nullptr ? node.memory.value().table(kMemory) : nullptr;
  if (table == nullptr || !largest.has_exclusive_cpus() || !largest.has_memory_bytes()) {
    largest.clear_exclusive_cpus();
    return largest.clear_memory_bytes();
  }
  const CpuPool& pool = node.cpus.value();
  std::set<std::pair<int, std::int64_t>, std::greater<>> sizes;
  for (const NumaMask mask : memory_masks(node.memory.value(), *table)) {
    std::int64_t bytes = 0;
    for (const std::size_t index : nodes_in(mask)) bytes += table->free[index];
    bytes = std::min(bytes, largest.memory_bytes());
    const int near = std::min(pool.machine->cpus_of(mask).count_in(pool.free), largest.exclusive_cpus());
    for (const int cpus :
         {largest.exclusive_cpus(), largest_container(pool, node.policy.value(), Quantity::from_value(near)), 0}) {
      if (bytes > 0) sizes.emplace(cpus, bytes);
    }
  }
  v1::Pod object;
  object.mutable_spec()->add_containers();
  Pod pod = *Pod::parse(object);
  pod.overhead = like.pod.overhead;
  const auto fits = std::ranges::find_if(sizes, [&](const auto& size) {
    Container& only = pod.containers.front();
    only.wanted.limits.set(kCpu, size.first > 0 ? Quantity::from_value(size.first) : Quantity::from_millis(1));
    only.wanted.limits.set(kMemory, Quantity::from_value(size.second));
    only.wanted.requests = only.wanted.limits;
    const Admission admission = admit(node, PodDemand(pod), Detail::kVerdict);
    return admission.admitted() || std::holds_alternative<reason::WrongNode>(admission.reasons().front());
  });
  largest.set_exclusive_cpus(fits == sizes.end() ? 0 : fits->first);
  largest.set_memory_bytes(fits == sizes.end() ? 0 : fits->second);
}

}  // namespace

int largest_container(const CpuPool& pool, const AdmissionPolicy& policy, Quantity spare) {
  const CpuManager manager(pool, policy);
  int cpus = exclusive_cpus(pool, policy, spare);
  // Under `restricted` a larger container may pass where a smaller one fails, so there is nothing to bisect.
  for (; cpus > 0 && policy.topology_rejects(); cpus -= pool.step(policy)) {
    if (MaskSearch search(*pool.machine); merge_hints({manager.hints(cpus)}, *pool.machine, policy, search)) break;
  }
  return cpus;
}

v1::Fit::Largest largest_pod(const NodeCapacity& node, const PodDemand& like) {
  v1::Fit::Largest largest;
  if (node.allocatable.get() == nullptr || node.requested.failed()) return largest;
  ResourceList spare = node.allocatable.value();
  if (const ResourceList* requested = node.requested.get()) spare.subtract(*requested);
  spare.subtract(like.pod.overhead);
  const std::vector<Reason> refusals = admit(node, like, Detail::kVerdict).refusals;
  const bool closed = (node.allocatable.value().has(kPods) && !spare[kPods].positive()) ||
                      (!refusals.empty() && std::holds_alternative<reason::UnderPressure>(refusals.front()));
  const auto room = [&](std::string_view resource) -> std::optional<Quantity> {
    if (!node.allocatable.value().has(resource)) return std::nullopt;
    return closed ? Quantity() : std::max(spare[resource], Quantity());
  };
  // Rounded down: a fraction of a byte is no room.
  const auto bytes = [](Quantity amount) { return amount.value() - (Quantity::from_value(amount.value()) > amount); };
  const AdmissionPolicy* policy = node.policy.get();
  if (const auto cpu = room(kCpu)) {
    largest.set_cpu_millis(cpu->millis());
    if (node.cpus.get() != nullptr) largest.set_exclusive_cpus(largest_container(node.cpus.value(), *policy, *cpu));
  }
  if (const auto memory = room(kMemory)) largest.set_memory_bytes(bytes(*memory));
  if (policy != nullptr && policy->memory == MemoryPolicy::kStatic) fit_to_numa(node, like, largest);

  const auto storage = room(kEphemeralStorage);
  if (const DiskRoom* disk = node.disks.of(like.disk).get(); storage && disk != nullptr && !disk->promised.failed())
    largest.set_ephemeral_storage_bytes(std::min(disk->room(), bytes(*storage)));
  return largest;
}

}  // namespace headroom

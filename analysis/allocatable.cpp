#include "analysis/allocatable.h"

#include <algorithm>

#include "analysis/admission/cpu_pick.h"

namespace headroom {
namespace {

ResourceList worked_out(const ResourceList& capacity, const KubeletPolicy& policy) {
  ResourceList kept = withheld(capacity, policy);
  for (const auto& [resource, amount] : capacity) {
    if (is_hugepages(resource)) kept.set(kMemory, kept[kMemory] + amount);
  }
  ResourceList allocatable;
  for (const auto& [resource, amount] : capacity) {
    if (resource == kEphemeralStorage && !policy.isolates_storage) continue;
    allocatable.set(resource, std::max(amount - kept[resource], Quantity()));
  }
  std::int64_t pods = policy.max_pods;
  if (policy.pods_per_core > 0 && capacity.has(kCpu)) {
    pods = std::min(pods, policy.pods_per_core * std::min<std::int64_t>(capacity[kCpu].value(), CpuSet::kMaxCpus));
  }
  if (pods > 0) allocatable.set(kPods, Quantity::from_value(pods));
  return allocatable;
}

}  // namespace

CpuSet reserved_cpus(const Machine& machine, const KubeletPolicy& policy) {
  if (!policy.reserved_cpus.empty() || policy.admission.cpu == CpuPolicy::kNone) return policy.reserved_cpus;
  const auto count = std::min<std::int64_t>(policy.reserved[kCpu].value(), machine.online.size());
  return pick_cpus(machine, policy.admission, machine.online, static_cast<int>(count)).value_or(CpuSet());
}

Known<CpuSet> reserved_cpus(const NodeState& node) {
  HEADROOM_NEED(policy, node.policy);
  if (!policy.reserved_cpus.empty()) return policy.reserved_cpus;
  HEADROOM_NEED(machine, node.machine);
  const auto offered = CpuSet::parse(node.readings().pod_resources().allocatable_cpus());
  return offered && !offered->empty() ? machine->online - *offered : reserved_cpus(*machine, policy);
}

ResourceList node_capacity(const NodeState& node) {
  ResourceList capacity;
  const v1::Topology& topology = node.readings().topology();
  if (!topology.cpus().empty()) capacity.set(kCpu, Quantity::from_value(topology.cpus_size()));
  if (const v1::Filesystem* nodefs = find_filesystem(node.readings(), v1::Filesystem::NODEFS)) {
    capacity.set(kEphemeralStorage, Quantity::from_value(nodefs->capacity_bytes()));
  }
  if (const Node* object = node.node.get()) capacity.fill(object->capacity);
  ResourceList memory;
  if (topology.has_memory_bytes()) memory.set(kMemory, Quantity::from_value(topology.memory_bytes(), true));
  for (const auto& [resource, bytes] : topology.hugepages()) memory.set(resource, Quantity::from_value(bytes, true));
  capacity.fill(memory);
  return capacity;
}

ResourceList withheld(const ResourceList& capacity, const KubeletPolicy& policy) {
  ResourceList kept = policy.reserved;
  for (const auto& [resource, signal] :
       {std::pair(kMemory, Signal::kMemoryBytes), {kEphemeralStorage, Signal::kNodefsBytes}}) {
    if (const auto& hard = policy.rule(signal).hard) {
      kept.set(resource, kept[resource] + Quantity::from_value(hard->of(capacity[resource].value())));
    }
  }
  return kept;
}

ResourceList allocatable_disagreements(const NodeState& node, const KubeletPolicy& policy) {
  ResourceList differing;
  if (node.node.get() == nullptr) return differing;
  const ResourceList& advertised = node.node.value().allocatable;
  for (const auto& [resource, amount] : worked_out(node_capacity(node), policy)) {
    if (advertised.has(resource) && advertised[resource] != amount && !is_extended(resource))
      differing.set(resource, amount);
  }
  return differing;
}

ResourceList node_allocatable(const NodeState& node, std::vector<std::string>& notes) {
  const KubeletPolicy* policy = node.policy.get();
  ResourceList allocatable = policy != nullptr ? worked_out(node_capacity(node), *policy) : ResourceList();
  if (node.node.get() == nullptr) return allocatable;
  for (const auto& [resource, advertised] : node.node.value().allocatable) allocatable.set(resource, advertised);
  for (const auto& [resource, amount] : policy != nullptr ? allocatable_disagreements(node, *policy) : ResourceList()) {
    notes.push_back(
        fmt::format("The Node advertises {} of {}, where the kubelet's configuration gives {}. "
                    "The Node's figure is used.",
                    allocatable[resource].str(), resource, amount.str()));
  }
  return allocatable;
}

}  // namespace headroom

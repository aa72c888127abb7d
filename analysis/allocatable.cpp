#include "analysis/allocatable.h"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/admission/cpu_pick.h"
#include "model/snapshot.h"
#include "model/threshold.h"

namespace headroom {
namespace {

Quantity reservation(const v1::KubeletConfiguration& config, std::string_view resource) {
  if (resource == kCpu && !config.reserved_system_cpus().empty()) {
    return Quantity::from_value(CpuSet::of(config.reserved_system_cpus()).size());
  }
  return Quantity::of(lookup(config.kube_reserved(), resource)) +
         Quantity::of(lookup(config.system_reserved(), resource));
}

Quantity hard_threshold(const v1::KubeletConfiguration& config, std::string_view signal, Quantity capacity) {
  const std::string_view text = lookup(config.eviction_hard(), signal);
  const auto threshold = Threshold::is_switched_off(text) ? std::nullopt : Threshold::parse(text);
  return Quantity::from_value(threshold ? threshold->of(capacity.value()) : 0);
}

ResourceList node_capacity(const v1::Snapshot& snapshot) {
  ResourceList capacity;
  const v1::Topology& topology = snapshot.topology();
  if (topology.has_memory_bytes()) capacity.set(kMemory, Quantity::from_value(topology.memory_bytes(), true));
  for (const auto& [resource, bytes] : topology.hugepages()) capacity.set(resource, Quantity::from_value(bytes, true));
  for (const auto& [resource, amount] : ResourceList(snapshot.node().status().capacity()))
    capacity.set(resource, amount);
  if (snapshot.has_topology()) capacity.set(kCpu, Quantity::from_value(topology.cpus_size()));
  if (const v1::Filesystem* nodefs = find_filesystem(snapshot, v1::Filesystem::NODEFS)) {
    capacity.set(kEphemeralStorage, Quantity::from_value(nodefs->capacity_bytes()));
  }
  return capacity;
}

ResourceList worked_out(const v1::Snapshot& snapshot) {
  const v1::KubeletConfiguration& config = snapshot.kubelet().config();
  const ResourceList capacity = node_capacity(snapshot);
  Quantity hugepages;
  for (const auto& [resource, amount] : capacity) hugepages += is_hugepages(resource) ? amount : Quantity();
  ResourceList allocatable;
  for (const auto& [resource, amount] : capacity) {
    if (resource == kEphemeralStorage && !isolates_local_storage(config)) continue;
    Quantity kept = reservation(config, resource);
    if (resource == kMemory) kept += hard_threshold(config, kMemoryAvailable, amount) + hugepages;
    if (resource == kEphemeralStorage) kept += hard_threshold(config, kNodefsAvailable, amount);
    allocatable.set(resource, std::max(amount - kept, Quantity()));
  }
  std::int64_t pods = config.max_pods();
  if (config.pods_per_core() > 0 && capacity.has(kCpu)) {
    pods = std::min(pods, config.pods_per_core() * std::min<std::int64_t>(capacity[kCpu].value(), CpuSet::kMaxCpus));
  }
  if (pods > 0) allocatable.set(kPods, Quantity::from_value(pods));
  return allocatable;
}

}  // namespace

CpuSet reserved_cpus(const Machine& machine, const v1::KubeletConfiguration& config, const CpuPolicy& policy) {
  if (!config.reserved_system_cpus().empty()) return CpuSet::of(config.reserved_system_cpus());
  if (!policy.is_static) return {};
  const auto count = std::min<std::int64_t>(reservation(config, kCpu).value(), machine.online.size());
  return pick_cpus(machine, policy, machine.online, static_cast<int>(count)).value_or(CpuSet());
}

ResourceList node_allocatable(const v1::Snapshot& snapshot, std::vector<std::string>& notes) {
  ResourceList allocatable = snapshot.has_kubelet() ? worked_out(snapshot) : ResourceList();
  for (const auto& [resource, advertised] : ResourceList(snapshot.node().status().allocatable())) {
    if (allocatable.has(resource) && allocatable[resource] != advertised && !is_extended(resource)) {
      notes.push_back(
          fmt::format("The Node advertises {} of {}, where the kubelet's configuration gives {}. "
                      "The Node's figure is used.",
                      advertised.str(), resource, allocatable[resource].str()));
    }
    allocatable.set(resource, advertised);
  }
  return allocatable;
}

}  // namespace headroom

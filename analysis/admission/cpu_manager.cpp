#include "analysis/admission/cpu_manager.h"

#include <algorithm>
#include <span>

#include "analysis/admission/cpu_pick.h"

namespace headroom {

Hints CpuManager::hints(int cpus) const {
  const Machine& machine = *pool_->machine;
  HintFamily family{machine.nodes_of(machine.online), machine.nodes_of(reusable_), {Need{kCpu, cpus}}};
  Need ever{kCpu, cpus};
  for (const std::size_t node : nodes_in(family.universe)) {
    const CpuSet& own = machine.nodes[node].cpus;
    family.needs[0].supplies.push_back({node_bit(node), own.count_in(free_) + own.count_in(reusable_)});
    ever.supplies.push_back({node_bit(node), own.size()});
  }
  Hints hints{.preferred_width = 1};
  while (hints.preferred_width < std::popcount(family.universe) &&
         ever.at_best(0, family.universe, hints.preferred_width) < cpus)
    ++hints.preferred_width;
  hints.families.push_back(std::move(family));
  const auto nodes_per_socket = static_cast<int>(machine.numa_nodes.size() / machine.sockets.size());
  if (!policy_->align_by_socket || nodes_per_socket == 0) return hints;
  for (const CpuGroup& socket : machine.sockets) hints.sockets.push_back(machine.nodes_of(socket.cpus));
  hints.preferred_sockets = (hints.preferred_width + nodes_per_socket - 1) / nodes_per_socket;
  return hints;
}

std::optional<Reason> CpuManager::refusal(const Container& container, int cpus) const {
  if (const int step = pool_->step(*policy_); cpus % step != 0) return reason::PartOfCore{container.name(), cpus, step};
  // The kubelet gives no credit here for CPUs that an init container will hand on.
  const int whole = free_.size() - free_.count_in(pool_->reserved_cores);
  if (policy_->full_pcpus_only && cpus > whole) return reason::FewWholeCores{container.name(), cpus, whole};
  const int available = free_.size() + reusable_.size();
  if (cpus > available) return reason::Shortage{container.name(), std::string(kCpu), cpus, available};
  return std::nullopt;
}

// From the aligned CPUs first, then from the rest.
CpuSet CpuManager::allocate(const Container& container, int cpus, const Affinity& affinity) {
  const Machine& machine = *pool_->machine;
  const CpuSet candidates = free_ | reusable_;
  CpuSet aligned = machine.cpus_of(affinity.nodes);
  for (const CpuGroup& socket : machine.sockets) {
    if (policy_->align_by_socket && socket.cpus.meets(aligned)) aligned |= socket.cpus;
  }
  aligned &= candidates;
  CpuSet taken =
      pick_cpus(machine, *policy_, aligned, std::min(aligned.size(), cpus), aligns_odd_requests_).value_or(CpuSet());
  taken |=
      pick_cpus(machine, *policy_, candidates - taken, cpus - taken.size(), aligns_odd_requests_).value_or(CpuSet());
  take(container, taken);
  return taken;
}

bool CpuManager::allocate_any(const Container& container, int cpus, const Affinity& affinity) {
  if (!reusable_.empty() || (policy_->full_pcpus_only && free_.meets(pool_->reserved_cores))) return false;
  CpuSet candidates = free_;
  // The next container's hints count by NUMA node.
  if (policy_->topology != TopologyPolicy::kNone && policy_->scope == TopologyScope::kContainer &&
      pool_->machine->nodes.size() > 1) {
    if (std::popcount(affinity.nodes) != 1 || policy_->align_by_socket) return false;
    candidates &= pool_->machine->cpus_of(affinity.nodes);
  }
  const std::vector<int> ids = candidates.ids();
  if (std::ssize(ids) < cpus) return false;
  CpuSet taken;
  for (const int id : std::span(ids).first(static_cast<std::size_t>(cpus))) taken.add(id);
  take(container, taken);
  return true;
}

void CpuManager::take(const Container& container, const CpuSet& cpus) {
  free_ -= cpus;
  reusable_ = container.role == PodContainer::Role::kInit ? reusable_ | cpus : reusable_ - cpus;
}

int exclusive_cpus(const CpuPool& pool, const AdmissionPolicy& policy, Quantity spare) {
  if (policy.cpu == CpuPolicy::kNone) return 0;
  const auto cpus = static_cast<int>(std::clamp<std::int64_t>(spare.millis() / 1000, 0, pool.usable(policy).size()));
  return cpus / pool.step(policy) * pool.step(policy);
}

}  // namespace headroom

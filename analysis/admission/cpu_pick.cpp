#include "analysis/admission/cpu_pick.h"

#include <algorithm>
#include <tuple>

#include "analysis/admission/numa_spread.h"

namespace headroom {
namespace {

using Groups = std::vector<const CpuGroup*>;

// Fills the fullest units first, so that whole ones stay free.
class PackedPick {
 public:
  PackedPick(const Machine& machine, CpuSet available, int count)
      : machine_(machine),
        cpu_id_limit_(machine.online.empty() ? 0 : static_cast<std::size_t>(machine.online.ids().back()) + 1),
        numa_first_(machine.sockets.size() >= machine.numa_nodes.size()),
        available_(std::move(available)),
        need_(count) {}

  CpuSet run(const AdmissionPolicy& policy, bool aligns_odd_requests = false) {
    if (need_ == 0) return taken_;
    for (const bool numa : {numa_first_, !numa_first_}) {
      if (numa) take_whole(numa_nodes(), std::nullopt);
      if (!numa) take_whole(sockets(), mean_size(machine_.sockets));
    }
    if (need_ > 0 && policy.align_by_l3) take_by_l3(aligns_odd_requests);
    if (need_ > 0 && !policy.across_cores) take_whole(cores(), machine_.cpus_per_core);
    if (need_ > 0) take_singly(policy.across_cores ? sockets() : cores());
    return taken_;
  }

  Groups numa_nodes() const { return numa_first_ ? top(machine_.numa_nodes) : below(sockets(), machine_.numa_nodes); }

 private:
  Groups sockets() const { return numa_first_ ? below(numa_nodes(), machine_.sockets) : top(machine_.sockets); }
  Groups cores() const { return below(numa_first_ ? sockets() : numa_nodes(), machine_.cores); }
  Groups top(const std::vector<CpuGroup>& groups) const {
    const CpuGroup everything{0, machine_.online};
    return below({&everything}, groups);
  }

  // Parent by parent, the groups with CPUs left in it: fewest first, then by id.
  Groups below(const Groups& parents, const std::vector<CpuGroup>& groups) const {
    std::vector<std::size_t> parent_of(cpu_id_limit_, parents.size());
    for (std::size_t i = 0; i < parents.size(); ++i) {
      for (const int cpu : (parents[i]->cpus & available_).ids()) parent_of[static_cast<std::size_t>(cpu)] = i;
    }
    std::vector<std::tuple<std::size_t, int, const CpuGroup*>> ranked;
    for (const CpuGroup& group : groups) {
      const int left = group.cpus.count_in(available_);
      if (left == 0) continue;
      std::size_t parent = parents.size();
      for (const int cpu : group.cpus.ids()) parent = std::min(parent, parent_of[static_cast<std::size_t>(cpu)]);
      ranked.emplace_back(parent, left, &group);
    }
    std::ranges::sort(ranked);
    Groups order;
    order.reserve(ranked.size());
    for (const auto& [parent, left, group] : ranked) order.push_back(group);
    return order;
  }

  int mean_size(const std::vector<CpuGroup>& groups) const {
    return machine_.online.size() / static_cast<int>(groups.size());
  }

  void take(const CpuSet& cpus) {
    taken_ |= cpus;
    available_ -= cpus;
    need_ -= cpus.size();
  }

  // A socket or a core counts as free when it has the machine's mean number of CPUs left. The kubelet then takes all
  // of it: on a hybrid CPU, whose mean is one, that gives the reserved thread of a half-free core away too.
  void take_whole(const Groups& groups, std::optional<int> free_size) {
    for (const CpuGroup* group : groups) {
      const int size = group->cpus.size();
      if (size <= need_ && group->cpus.count_in(available_) == free_size.value_or(size)) take(group->cpus);
    }
  }

  void take_singly(const Groups& groups) {
    for (const CpuGroup* group : groups) {
      for (const int cpu : (group->cpus & available_).ids()) {
        if (need_ == 0) return;
        take({cpu});
      }
    }
  }

  // Cache by cache: first every cache that is wholly free and fits, and then this one's lowest cores, if they are
  // exactly the need.
  void take_by_l3(bool rounds_up) {
    for (const CpuGroup* cache : below(numa_nodes(), machine_.l3_groups)) {
      if (need_ >= mean_size(machine_.l3_groups)) take_whole(below(numa_nodes(), machine_.l3_groups), std::nullopt);
      if (need_ == 0) return;
      CpuSet rest;
      int cores_wanted = (need_ + (rounds_up ? machine_.cpus_per_core - 1 : 0)) / machine_.cpus_per_core;
      for (const CpuGroup& core : machine_.cores) {
        if (cores_wanted == 0 || !core.cpus.meets(cache->cpus) || !core.cpus.meets(available_)) continue;
        rest |= core.cpus & available_;
        --cores_wanted;
      }
      if (rounds_up && need_ % 2 != 0 && machine_.cpus_per_core > 1 && rest.size() > need_) rest -= {rest.ids().back()};
      if (rest.size() == need_) take(rest);
    }
  }

  const Machine& machine_;
  std::size_t cpu_id_limit_;
  bool numa_first_;
  CpuSet available_;
  CpuSet taken_;
  int need_;
};

std::optional<CpuSet> pick_across_numa(const Machine& machine, const AdmissionPolicy& policy, const CpuSet& available,
                                       int count) {
  const Groups nodes = PackedPick(machine, available, count).numa_nodes();
  SpreadRequest request{.count = count, .unit = policy.full_pcpus_only ? machine.cpus_per_core : 1};
  const int units_per_node =
      (machine.online.size() - 1) / request.unit / static_cast<int>(machine.numa_nodes.size()) + 1;
  request.fewest_nodes = (count - 1) / request.unit / units_per_node + 1;
  for (const CpuGroup* node : nodes) request.available.push_back(node->cpus.count_in(available));
  const auto shares = spread_across_numa(request);
  if (!shares) return std::nullopt;
  CpuSet taken;
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    // The even share is packed as one piece, and what is left over one unit at a time.
    const int even = std::min(shares->cpus[i], shares->even);
    taken |= PackedPick(machine, nodes[i]->cpus & available, even).run({});
    for (int more = even; more < shares->cpus[i]; more += request.unit) {
      taken |= PackedPick(machine, (nodes[i]->cpus & available) - taken, request.unit).run({});
    }
  }
  return taken;
}

}  // namespace

std::optional<CpuSet> pick_cpus(const Machine& machine, const AdmissionPolicy& policy, const CpuSet& available,
                                int count, bool aligns_odd_requests) {
  if (count <= 0) return CpuSet();
  if (available.count_in(machine.online) < count) return std::nullopt;
  if (policy.across_numa && machine.numa_nodes.size() <= kMostNumaNodesToSpread) {
    if (auto spread = pick_across_numa(machine, policy, available, count)) return spread;
  }
  return PackedPick(machine, available & machine.online, count).run(policy, aligns_odd_requests);
}

}  // namespace headroom

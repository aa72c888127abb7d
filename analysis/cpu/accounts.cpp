#include "analysis/cpu/accounts.h"

#include "analysis/cpu/phantom.h"
#include "analysis/cpu/uncharged.h"

namespace headroom {
namespace {

void describe_machine(const NodeState& node, const Machine& machine, v1::Report& report) {
  v1::TopologySummary& topology = *report.mutable_topology();
  topology.set_cpus(machine.online.size());
  topology.set_cores(static_cast<int>(machine.cores.size()));
  topology.set_sockets(static_cast<int>(machine.sockets.size()));
  topology.set_numa_nodes(static_cast<int>(machine.numa_nodes.size()));
  report.mutable_cpu()->set_cpus_per_core(machine.cpus_per_core);
  const CpuSet siblings = node.pool ? node.pool->reserved_siblings() : CpuSet();
  for (const CpuGroup& group : machine.numa_nodes) {
    v1::CpuReport::Numa& numa = *report.mutable_cpu()->add_numa();
    numa.set_id(group.id);
    numa.set_cpus(group.cpus.size());
    if (node.pool) numa.set_free_cpus(group.cpus.count_in(node.pool->free));
    if (node.pool) numa.set_reserved_siblings(group.cpus.count_in(siblings));
    for (const CpuGroup& core : machine.cores) {
      if (core.cpus.meets(group.cpus)) numa.add_cores(core.cpus.str());
    }
  }
}

void describe_pool(const NodeState& node, const CpuPool& pool, v1::CpuReport& cpu) {
  cpu.set_full_pcpus_only(pool.policy.full_pcpus_only);
  cpu.set_assigned_cpus(node.held.str());
  cpu.set_shared_cpus((pool.policy.reserved_outside_pool ? pool.free : pool.free | pool.reserved).str());
  for (const PodState& pod : node.pods) {
    for (const auto& [container, cpus] : pod.assigned) {
      v1::CpuReport::Assignment& assignment = *cpu.add_assignments();
      assignment.set_pod(pod.name);
      assignment.set_container(container);
      assignment.set_cpus(cpus.str());
    }
  }
}

void count_exclusive(const NodeState& node, const CpuPool& pool, Quantity spare, CpuSet lost, v1::CpuReport& cpu) {
  const bool has_slot = node.spare(kPods).value_or(Quantity::from_value(1)).positive();
  cpu.set_exclusive_cpus_now(pool.exclusive_cpus(spare.millis()));
  cpu.set_largest_container_cpus(has_slot ? pool.largest_container(spare.millis()) : 0);
  if (!cpu.has_phantom_millis()) return;
  cpu.set_exclusive_cpus_corrected(pool.exclusive_cpus((spare + Quantity::from_millis(cpu.phantom_millis())).millis()));

  // No particular CPUs are lost to a request, so the last free ones stand for them.
  const int total = lost.size() + cpu.exclusive_cpus_corrected() - cpu.exclusive_cpus_now();
  const CpuSet usable = pool.usable();
  for (auto core = pool.machine.cores.rbegin(); core != pool.machine.cores.rend() && lost.size() < total; ++core) {
    for (const int id : (core->cpus & usable).ids()) {
      if (lost.size() < total) lost.add(id);
    }
  }
  cpu.set_lost_cpus(lost.str());

  Quantity corrected = node.allocatable[kCpu];
  for (const v1::CpuReport::Correction& each : cpu.corrections()) corrected += Quantity::from_millis(each.millis());
  cpu.set_corrected_allocatable_millis(corrected.millis());
}

}  // namespace

void account_cpus(Context& context) {
  const NodeState& node = context.node;
  v1::CpuReport& cpu = *context.report.mutable_cpu();
  if (node.snapshot.has_kubelet()) {
    cpu.set_policy(node.config().cpu_manager_policy());
    cpu.set_topology_policy(node.config().topology_manager_policy());
    cpu.set_topology_scope(node.config().topology_manager_scope());
  }
  if (node.machine) describe_machine(node, *node.machine, context.report);
  if (node.reserved) cpu.set_reserved_cpus(node.reserved->str());
  if (node.pool) describe_pool(node, *node.pool, cpu);
  if (node.allocatable.has(kCpu)) cpu.set_allocatable_millis(node.allocatable[kCpu].millis());
  if (node.pods_known()) cpu.set_requested_millis(node.requested[kCpu].millis());

  const auto phantoms = find_phantoms(node);
  if (phantoms) {
    Quantity total;
    for (const Phantom& phantom : *phantoms) {
      if (!context.settled(finding::kPhantomCpuRequest, phantom.pod->name, node.settle_seconds())) continue;
      add_correction(cpu, finding::kPhantomCpuRequest, phantom.pod->name, phantom.millis);
      total += Quantity::from_millis(phantom.millis);
    }
    cpu.set_phantom_millis(total.millis());
  }
  const CpuSet uncharged = account_uncharged_cpus(context);
  if (const auto spare = node.spare(kCpu); spare && node.pool && node.pods_known()) {
    count_exclusive(node, *node.pool, *spare, uncharged, cpu);
  }
  for (const Phantom& phantom : phantoms.value_or(std::vector<Phantom>())) {
    context.raise(describe_phantom(node, phantom, cpu), node.settle_seconds());
  }
}

}  // namespace headroom

#include "agent/affinity.h"

#include <sched.h>

#include <array>

#include "base/file.h"
#include "base/text.h"

namespace headroom {
namespace {

using CpuMask = std::array<cpu_set_t, CpuSet::kMaxCpus / CPU_SETSIZE>;

}  // namespace

CpuSet harmless_cpus(const NodeState& node, bool system_service, const CpuSet& started_on) {
  if (node.machine.get() == nullptr) return {};
  CpuSet cpus = (node.machine.value())->online - node.held;
  if (const auto isolated = CpuSet::parse(node.readings().topology().isolated_cpus())) cpus -= *isolated;
  if (const CpuSet* reserved = node.reserved.get(); system_service && reserved != nullptr && cpus.meets(*reserved))
    cpus &= *reserved;
  return cpus.meets(started_on) ? cpus & started_on : cpus;
}

CpuSet own_affinity() {
  CpuMask mask{};
  CpuSet cpus;
  if (::sched_getaffinity(0, sizeof(mask), mask.data()) != 0) return cpus;
  for (int cpu = 0; cpu < CpuSet::kMaxCpus; ++cpu) {
    if (CPU_ISSET_S(cpu, sizeof(mask), mask.data())) cpus.add(cpu);
  }
  return cpus;
}

void move_all_threads(const CpuSet& cpus) {
  const auto threads = Directory::open("/proc/self/task");
  if (cpus.empty() || !threads) return;
  CpuMask mask{};
  for (const int cpu : cpus.ids()) CPU_SET_S(cpu, sizeof(mask), mask.data());
  // The call fails only where the agent's cpuset allows none of these CPUs, and then the kubelet places the agent.
  for (const std::string& thread : threads->subdirectories()) {
    ::sched_setaffinity(static_cast<pid_t>(parse_int(thread).value_or(0)), sizeof(mask), mask.data());
  }
}

}  // namespace headroom

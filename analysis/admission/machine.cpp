#include "analysis/admission/machine.h"

#include <map>

namespace headroom {
namespace {

std::vector<CpuGroup> group_by(const v1::Topology& topology, int (v1::Topology::Cpu::*key)() const) {
  std::map<int, CpuSet> by_id;
  for (const v1::Topology::Cpu& cpu : topology.cpus()) by_id[(cpu.*key)()].add(cpu.id());
  std::vector<CpuGroup> groups;
  groups.reserve(by_id.size());
  for (auto& [id, cpus] : by_id) groups.push_back({id, std::move(cpus)});
  return groups;
}

}  // namespace

Machine::Machine(const v1::Topology& topology)
    : cores(group_by(topology, &v1::Topology::Cpu::core)),
      l3_groups(group_by(topology, &v1::Topology::Cpu::l3)),
      numa_nodes(group_by(topology, &v1::Topology::Cpu::numa_node)),
      sockets(group_by(topology, &v1::Topology::Cpu::socket)) {
  for (const CpuGroup& core : cores) online |= core.cpus;
  if (!cores.empty()) cpus_per_core = std::max(1, online.size() / static_cast<int>(cores.size()));
}

CpuSet Machine::whole_cores(const CpuSet& cpus) const {
  CpuSet all;
  for (const CpuGroup& core : cores) {
    if (core.cpus.meets(cpus)) all |= core.cpus;
  }
  return all;
}

}  // namespace headroom

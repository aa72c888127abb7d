#include "model/machine.h"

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

// cAdvisor takes a cache with as many CPUs as its NUMA node for the node's, and the kubelet then goes by the socket.
std::vector<CpuGroup> caches_as_kubelet_sees(const v1::Topology& topology) {
  const std::vector<CpuGroup> caches = group_by(topology, &v1::Topology::Cpu::l3);
  const bool are_nodes = std::ranges::is_permutation(caches, group_by(topology, &v1::Topology::Cpu::numa_node), {},
                                                     &CpuGroup::cpus, &CpuGroup::cpus);
  return are_nodes ? group_by(topology, &v1::Topology::Cpu::socket) : caches;
}

}  // namespace

Machine::Machine(const v1::Topology& topology)
    : cores(group_by(topology, &v1::Topology::Cpu::core)),
      l3_groups(caches_as_kubelet_sees(topology)),
      numa_nodes(group_by(topology, &v1::Topology::Cpu::numa_node)),
      sockets(group_by(topology, &v1::Topology::Cpu::socket)) {
  for (const CpuGroup& core : cores) online |= core.cpus;
  if (!cores.empty()) cpus_per_core = std::max(1, online.size() / static_cast<int>(cores.size()));
  std::map<int, CpuSet> by_id;
  for (const CpuGroup& node : numa_nodes) by_id[node.id] = node.cpus;
  for (const v1::Topology::Numa& node : topology.numa()) by_id[node.id()];
  for (const auto& [id, cpus] : by_id) {
    if (nodes.size() < kMostNumaNodes) nodes.push_back({id, cpus});
  }
  for (const v1::Topology::Numa& node : topology.numa())
    distances.insert(distances.end(), node.distances().begin(), node.distances().end());
  if (distances.size() != nodes.size() * nodes.size()) distances.clear();
}

CpuSet Machine::cpus_of(NumaMask mask) const {
  CpuSet cpus;
  for (const std::size_t node : nodes_in(mask)) cpus |= nodes[node].cpus;
  return cpus;
}

NumaMask Machine::nodes_of(const CpuSet& cpus) const {
  NumaMask mask = 0;
  for (std::size_t node = 0; node < nodes.size(); ++node) mask |= nodes[node].cpus.meets(cpus) ? node_bit(node) : 0;
  return mask;
}

std::string Machine::ids_of(NumaMask mask) const {
  std::string ids;
  for (const std::size_t node : nodes_in(mask)) ids += (ids.empty() ? "" : ",") + std::to_string(nodes[node].id);
  return ids;
}

CpuSet Machine::whole_cores(const CpuSet& cpus) const {
  CpuSet all;
  for (const CpuGroup& core : cores) {
    if (core.cpus.meets(cpus)) all |= core.cpus;
  }
  return all;
}

}  // namespace headroom

// The machine's CPUs and NUMA nodes, grouped as the kubelet groups them.
#pragma once

#include <absl/container/inlined_vector.h>

#include <bit>
#include <vector>

#include "headroom/v1/snapshot.pb.h"
#include "model/cpu_set.h"

namespace headroom {

// Bit i stands for the node with the i-th lowest id, since ids can have gaps.
using NumaMask = std::uint64_t;
inline constexpr std::size_t kMostNumaNodes = 64;  // as in the kubelet

inline NumaMask node_bit(std::size_t index) { return NumaMask{1} << index; }

// In ascending order.
inline absl::InlinedVector<std::size_t, 8> nodes_in(NumaMask mask) {
  absl::InlinedVector<std::size_t, 8> indexes;
  for (; mask != 0; mask &= mask - 1) indexes.push_back(static_cast<std::size_t>(std::countr_zero(mask)));
  return indexes;
}

struct CpuGroup {
  int id = 0;
  CpuSet cpus;
};

struct Machine {
  explicit Machine(const v1::Topology& topology);

  // Every thread of every core that `cpus` touches.
  CpuSet whole_cores(const CpuSet& cpus) const;
  NumaMask all_nodes() const { return ~NumaMask{0} >> (kMostNumaNodes - nodes.size()); }
  CpuSet cpus_of(NumaMask mask) const;
  NumaMask nodes_of(const CpuSet& cpus) const;
  // Nothing if one of the ids is not a node's.
  template <class Ids>
  std::optional<NumaMask> mask_of(const Ids& ids) const {
    NumaMask mask = 0;
    for (const int id : ids) {
      const auto found = std::ranges::find(nodes, id, &CpuGroup::id);
      if (found == nodes.end()) return std::nullopt;
      mask |= node_bit(static_cast<std::size_t>(found - nodes.begin()));
    }
    return mask;
  }
  // "0,1"
  std::string ids_of(NumaMask mask) const;

  CpuSet online;
  // Each by ascending id.
  std::vector<CpuGroup> cores;
  std::vector<CpuGroup> l3_groups;
  std::vector<CpuGroup> numa_nodes;  // those with CPUs
  std::vector<CpuGroup> sockets;
  std::vector<CpuGroup> nodes;  // every NUMA node, as masks number them
  std::vector<int> distances;   // row by row; empty if unknown
  // One figure for the whole machine, rounded down, even where cores differ.
  int cpus_per_core = 1;
};

}  // namespace headroom

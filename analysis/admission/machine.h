// The machine's CPUs, grouped as the kubelet groups them.
#pragma once

#include <vector>

#include "headroom/v1/snapshot.pb.h"
#include "model/cpu_set.h"

namespace headroom {

struct CpuGroup {
  int id = 0;
  CpuSet cpus;
};

struct Machine {
  explicit Machine(const v1::Topology& topology);

  // Every thread of every core that `cpus` touches.
  CpuSet whole_cores(const CpuSet& cpus) const;

  CpuSet online;
  // Each by ascending id. NUMA nodes without CPUs are left out.
  std::vector<CpuGroup> cores;
  std::vector<CpuGroup> l3_groups;
  std::vector<CpuGroup> numa_nodes;
  std::vector<CpuGroup> sockets;
  // One figure for the whole machine, rounded down, even where cores differ.
  int cpus_per_core = 1;
};

}  // namespace headroom

// The CPU Manager's and the Topology Manager's settings.
#pragma once

#include <string>
#include <vector>

#include "headroom/v1/snapshot.pb.h"

namespace headroom {

struct CpuPolicy {
  CpuPolicy() = default;
  CpuPolicy(const v1::KubeletConfiguration& config, bool workload_partitioning);

  // The policy refuses a pod that it cannot align.
  bool topology_rejects() const { return topology_policy == "restricted" || topology_policy == "single-numa-node"; }

  bool is_static = false;
  bool full_pcpus_only = false;
  bool reserved_outside_pool = false;  // strict-cpu-reservation, or OpenShift's workload partitioning
  bool across_numa = false;
  bool across_cores = false;
  bool align_by_l3 = false;
  bool align_by_socket = false;
  bool prefer_closest_numa = false;
  std::string topology_policy = "none";
  bool pod_scope = false;
  std::vector<std::string> unknown_options;
};

}  // namespace headroom

// A Snapshot with its parts parsed and joined: what every rule starts from.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "analysis/admission/cpu_manager.h"
#include "model/snapshot.h"

namespace headroom {

// A pod that is not finished.
struct PodState {
  // Null for a container without a cgroup on the host.
  const v1::Cgroups::Child* cgroup_of(const PodContainer& container) const;

  const v1::Pod* pod = nullptr;
  std::string name;
  std::string uid;  // on the node
  ResourceList requests;
  std::map<std::string, CpuSet> assigned;  // by container
  CpuSet held;                             // their union
  const v1::Cgroups::Pod* cgroup = nullptr;
  const v1::DiskUsage::Pod* usage = nullptr;
};

// Points into the Snapshot, which must outlive it.
struct NodeState {
  explicit NodeState(const v1::Snapshot& source);

  const v1::KubeletConfiguration& config() const { return snapshot.kubelet().config(); }
  bool pods_known() const { return snapshot.has_pods(); }
  // Allocatable less requests; negative on an overcommitted node.
  std::optional<Quantity> spare(std::string_view resource) const;
  double horizon_seconds() const;
  // How long a disagreement about CPUs must last before it is more than the kubelet catching up.
  double settle_seconds() const;

  const v1::Snapshot& snapshot;
  int minor = 0;  // of Kubernetes
  std::vector<PodState> pods;
  ResourceList allocatable;
  ResourceList requested;
  std::optional<Machine> machine;
  std::optional<CpuSet> reserved;
  std::optional<CpuPool> pool;  // absent unless the machine, the policy and the assignments are all known
  CpuSet held;                  // assigned to pods that still exist
  std::vector<std::string> notes;
};

}  // namespace headroom

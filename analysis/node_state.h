// A node's readings, parsed and joined: what every rule starts from.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/node_capacity.h"
#include "model/readings.h"
#include "model/snapshot.h"

namespace headroom {

// What a container's cgroup shows. Each is absent where it could not be read.
struct Placement {
  std::optional<CpuSet> cpus;
  std::optional<CpuSet> threads;
};

// A pod that is not finished.
struct PodState : Pod {
  const Placement& placement(const Container& container) const {
    return placements[static_cast<std::size_t>(&container - containers.data())];
  }

  std::string name;
  std::string uid;  // on the node
  ResourceList requests;
  std::map<std::string, CpuSet> assigned;  // by container
  CpuSet held;                             // their union
  bool allocated = false;                  // one of the kubelet's resource managers has an entry for it
  const v1::Cgroups::Pod* cgroup = nullptr;
  std::optional<CpuSet> cgroup_cpus;
  std::vector<Placement> placements;
  const v1::DiskUsage::Pod* usage = nullptr;
};

// The pod runs and is not leaving, so the kubelet's checkpoints must know it.
bool is_running(const PodState& pod);
// The pod runs, and the CPU and Memory Managers have placed it.
bool is_running_pinned(const PodState& pod);

struct CpuCheckpoint {
  struct Entry {
    const v1::CpuCheckpoint::Entry* names = nullptr;
    CpuSet cpus;
  };
  CpuSet shared;
  std::vector<Entry> entries;
};

// A value: copies share what was read, which never changes. A part that cannot be parsed counts as a source that
// failed.
class NodeState {
  std::shared_ptr<const Readings> readings_;

 public:
  explicit NodeState(Readings source);

  // Each source's last message, without the pods.
  const v1::Snapshot& readings() const { return readings_->snapshot; }
  const PodList& listed_pods() const { return readings_->pods; }
  v1::Snapshot capture() const { return readings_->capture(); }

  // Nothing if that source was read whole, or cannot matter on this node.
  std::optional<Gap> gap_of(Source source) const;
  Instant now() const { return to_instant(readings().time()); }
  Instant read_at(Source source) const;
  // Allocatable less requests; negative on an overcommitted node.
  std::optional<Quantity> spare(std::string_view resource) const;
  Seconds horizon() const;
  // How long a disagreement about CPUs must last before it is more than the kubelet catching up.
  Seconds settle_time() const;
  const PodState* find_pod(const std::string& name) const;
  const PodState* pod_with_uid(std::string_view uid) const;

  int minor = 0;  // of Kubernetes
  Known<Node> node;
  Known<std::shared_ptr<const Machine>> machine;
  Known<KubeletPolicy> policy;
  Known<CpuCheckpoint> checkpoint;
  std::vector<PodState> pods;  // by name; those that are known, which may not be all
  Known<ResourceList> requested;
  ResourceList allocatable;  // a resource whose amount cannot be told is missing
  Known<CpuSet> reserved;
  Known<CpuPool> pool;
  CpuSet held;  // assigned to pods that still exist
  std::vector<std::string> notes;
};

}  // namespace headroom

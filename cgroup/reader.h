// The pods' cgroups: where their containers may run, and what they use.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "base/result.h"
#include "cgroup/sweep.h"
#include "headroom/v1/snapshot.pb.h"
#include "model/cpu_set.h"

namespace headroom {

struct CgroupQuery {
  std::string mount_path;
  std::string proc_path;  // empty for a copy of the tree
  std::string configured_root;
  std::optional<CpuSet> runtime_cpus;
  // The pods with overhead, by UID, each with its sandbox's id where that is known.
  std::map<std::string, std::string> overhead_pods;
  // By UID: the least memory limit among a pod's containers.
  std::map<std::string, std::int64_t> memory_limits;
  std::set<std::string_view> cpu_limited;  // the ids of such containers
  std::set<std::string> pinned;            // the ids of containers with exclusive CPUs
  bool count_processes = false;
  // The ids of sandboxes, whose cpusets say nothing of their pods and are not read.
  std::set<std::string_view> sandboxes;
};

struct CgroupReading {
  v1::Cgroups cgroups;
  std::string pods_path;  // the pods' top cgroup
};

// With what the pods and the configuration call for. It points into `pods`, and has no sandbox ids.
CgroupQuery cgroup_query_for(const v1::Snapshot& snapshot, const PodList& pods, std::string mount_path);

// cgroup v1, and a tree without a cgroup for pods, give an `absent` error. With a `sweep`, steady pods take turns.
Result<CgroupReading> read_cgroups(const CgroupQuery& query, CgroupSweep* sweep = nullptr);

}  // namespace headroom

// The pods' cgroups: where their containers may run, and what they use.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "base/result.h"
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
  // The ids of sandboxes, whose cpusets say nothing of their pods and are not read.
  std::set<std::string_view> sandboxes;
};

struct CgroupReading {
  v1::Cgroups cgroups;
  std::string pods_path;  // the pods' top cgroup
};

// With no sandbox ids.
std::map<std::string, std::string> pods_with_overhead(const v1::Pods& pods);

// cgroup v1, and a tree without a cgroup for pods, give an `absent` error.
Result<CgroupReading> read_cgroups(const CgroupQuery& query);

}  // namespace headroom

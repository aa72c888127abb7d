// What a must-gather holds of one node, in nodes/NODE/. Pure.
#pragma once

#include <map>
#include <set>

#include "base/result.h"
#include "headroom/v1/snapshot.pb.h"
#include "model/cpu_set.h"

namespace headroom {

struct NodeFiles {
  static bool takes(std::string_view file_name);
  Status add(std::string_view file_name, const std::string& content);

  std::optional<v1::Topology> topology;
  std::optional<v1::PodResources> assignments;
  std::multimap<std::string, v1::MemoryCheckpoint::Block> memory;  // by the pod's name
  std::map<std::string, CpuSet> programs;     // by name, where any thread of any such process may run
  std::optional<std::set<std::string>> pods;  // the names of all
  std::string stats_summary;                  // from troubleshoot.sh
  std::string machine_config;                 // the one that its Node says it has
};

// From sysinfo.tgz, which holds parts of /sys and /proc.
Result<v1::Topology> topology_from_sysinfo(const std::string& archive_bytes);

}  // namespace headroom

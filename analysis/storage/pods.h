// Each pod's disk usage, as the kubelet counts it and in truth.
#pragma once

#include "analysis/forecast/history.h"
#include "analysis/storage/devices.h"

namespace headroom {

struct PodDiskUse {
  std::string pod;
  UsageSum counted;  // by the kubelet
  UsageSum actual;
  const v1::DiskUsage::Pod* items = nullptr;
  std::int64_t request = 0;
  std::optional<double> bytes_per_second;
  std::optional<double> inodes_per_second;
};

struct PodStorage {
  std::vector<PodDiskUse> pods;      // largest first; only those that are measured whole
  std::vector<std::string> growing;  // fastest first
};

PodStorage account_pod_storage(const NodeState& node, const std::vector<Disk>& disks, HistoryTracker& tracker);

}  // namespace headroom

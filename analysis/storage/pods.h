// Each pod's disk usage, as the kubelet counts it and in truth.
#pragma once

#include "analysis/forecast/history.h"
#include "analysis/storage/devices.h"

namespace headroom {

struct PodStorage {
  std::vector<v1::StorageReport::Pod> pods;  // largest first; only those that are measured whole
  std::vector<std::string> growing;          // fastest first
};

PodStorage account_pod_storage(const NodeState& node, const std::vector<Device>& devices, HistoryTracker& tracker);

}  // namespace headroom

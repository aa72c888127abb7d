// Which directories make up the pods' disk usage. Pure.
#pragma once

#include <map>
#include <string>

#include "base/host_root.h"
#include "cri/reader.h"
#include "model/readings.h"
#include "storage/filesystems.h"
#include "storage/monitor.h"

namespace headroom {

using FoundFilesystems = std::map<v1::Filesystem::Role, FoundFilesystem>;

struct UsagePlan {
  std::map<std::string, DeviceTargets> by_device;
  // What no tracker measures: layers that only the runtime can size, and pods of which a part is out of reach.
  v1::DiskUsage untracked;
};

UsagePlan plan_usage(const HostRoot& root, const PodList& pods, bool estimate, const RuntimeState& runtime,
                     const FoundFilesystems& filesystems);

// Adds `untracked` to what the trackers measured.
void merge_usage(const v1::DiskUsage& untracked, v1::DiskUsage& usage);

}  // namespace headroom

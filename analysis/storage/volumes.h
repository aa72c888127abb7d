// Persistent volumes that are full or filling, and deleted files. No eviction signal or limit sees either.
#pragma once

#include "analysis/forecast/owners.h"
#include "analysis/storage/devices.h"

namespace headroom {

struct FillingVolume {
  const PodState* pod = nullptr;
  const v1::VolumeSpace* volume = nullptr;
  bool of_inodes = false;
  bool full = false;
  Trend trend;
};
// The volumes that are full, or will be within the horizon.
std::vector<FillingVolume> forecast_volumes(const NodeState& node, Owners& owners);

// A pod's deleted files on one device.
struct HiddenFiles {
  const PodState* pod = nullptr;
  const UsageItem* item = nullptr;
  std::optional<double> bytes_per_second;  // only while they grow beyond what its workload has given back before
  double share_of_room = 0;                // of what the device would have left without them
};
// The deleted files that take 1% of their device, a bar that is kept between 64 MiB and 1 GiB.
std::vector<HiddenFiles> find_hidden_files(const NodeState& node, const std::vector<Disk>& disks, Owners& owners);

}  // namespace headroom

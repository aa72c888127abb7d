// Each filesystem's used space, split by who holds it, and the room that is left.
#pragma once

#include "analysis/pressure/signals.h"
#include "analysis/storage/usage.h"

namespace headroom {

// One device, which may have several roles. What it uses is its pods, dead containers and images, and the unattributed.
struct Disk {
  std::string device;
  std::vector<v1::Filesystem::Role> roles;
  std::int64_t capacity = 0;
  std::int64_t available = 0;
  std::optional<std::int64_t> threshold;  // the highest on it
  bool counts_inodes = false;
  UsageSum used;
  // Each is absent where it was not measured.
  std::optional<UsageSum> pods;
  std::optional<UsageSum> dead_containers;
  std::optional<UsageSum> images;
  std::optional<UsageSum> unattributed;
  std::int64_t reclaimable_images = 0;
};

std::vector<Disk> account_disks(const NodeState& node, const std::vector<SignalState>& signals);
// An empty one if it is not among them.
const Disk& find_disk(const std::vector<Disk>& disks, const std::string& device);

// Of the device that has that role.
Known<DiskRoom> disk_room(const NodeState& node, const std::vector<Disk>& disks, v1::Filesystem::Role role);

}  // namespace headroom

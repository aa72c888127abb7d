#include "analysis/storage/devices.h"

#include <algorithm>

namespace headroom {
namespace {

UsageSum sum_all_pods(const v1::DiskUsage& usage, UsageKinds kinds, std::string_view device) {
  UsageSum sum = sum_items(usage.unowned(), kinds, {device});
  for (const v1::DiskUsage::Pod& pod : usage.pods()) sum += sum_items(pod.items(), kinds, {device});
  return sum;
}

// containerd counts all snapshots, writable layers included, but not its compressed blobs. CRI-O gives only sizes.
UsageSum estimate_images(const v1::Snapshot& snapshot, std::string_view device) {
  const v1::Runtime& runtime = snapshot.runtime();
  UsageSum images = sum_all_pods(snapshot.usage(), {UsageItem::IMAGE_BLOBS}, device);
  if (!runtime.has_snapshot_bytes()) {
    for (const v1::Runtime::Image& image : runtime.images()) images.bytes += image.size_bytes();
    return images;
  }
  const UsageSum layers = sum_all_pods(snapshot.usage(), {UsageItem::LAYER, UsageItem::DEAD_LAYER}, device);
  return images += {std::max<std::int64_t>(runtime.snapshot_bytes() - layers.bytes, 0),
                    std::max<std::int64_t>(runtime.snapshot_inodes() - layers.inodes, 0)};
}

double collectable_share(const NodeState& node) {
  const Instant youngest = node.now() - (node.policy.get() != nullptr ? node.policy.value().image_minimum_age : 2min);
  double all = 0;
  double collectable = 0;
  for (const v1::Runtime::Image& image : node.readings().runtime().images()) {
    const auto size = static_cast<double>(image.size_bytes());
    all += size;
    if (!image.in_use() && !image.pinned() && from_unix(image.first_seen()) <= youngest) collectable += size;
  }
  return all > 0 ? collectable / all : 0;
}

void split_used(const NodeState& node, Disk& disk) {
  const v1::Snapshot& snapshot = node.readings();
  // What a pod that is not measured holds would pass for the host's.
  if (node.gap_of(Source::kUsage)) return;
  UsageSum& rest = disk.unattributed.emplace(disk.used);
  const auto attribute = [&](const UsageSum& sum) {
    rest += {-sum.bytes, -sum.inodes};
    return sum;
  };
  disk.pods = attribute(sum_all_pods(snapshot.usage(), kActualKinds, disk.device));
  if (snapshot.origin() != v1::Snapshot::NODE_DIRECTORY)  // the kubelet's summary leaves them out
    disk.dead_containers = attribute(sum_all_pods(snapshot.usage(), kDeadKinds, disk.device));
  const v1::Filesystem* imagefs = find_filesystem(snapshot, v1::Filesystem::IMAGEFS);
  if (imagefs == nullptr || imagefs->device() != disk.device || !snapshot.has_runtime()) return;
  UsageSum images = estimate_images(snapshot, disk.device);
  images.bytes = std::min(images.bytes, std::max<std::int64_t>(rest.bytes, 0));
  images.inodes = std::min(images.inodes, std::max<std::int64_t>(rest.inodes, 0));
  disk.images = attribute(images);
  disk.reclaimable_images = static_cast<std::int64_t>(static_cast<double>(images.bytes) * collectable_share(node));
}

}  // namespace

std::vector<Disk> account_disks(const NodeState& node, const std::vector<SignalState>& signals) {
  std::vector<Disk> disks;
  for (const v1::Filesystem& each : node.readings().filesystems()) {
    if (const auto known = std::ranges::find(disks, each.device(), &Disk::device); known != disks.end()) {
      known->roles.push_back(each.role());
      continue;
    }
    const UsageSum used{each.has_used_bytes() ? each.used_bytes() : each.capacity_bytes() - each.available_bytes(),
                        each.inodes() - each.inodes_free()};
    disks.push_back({each.device(),
                     {each.role()},
                     each.capacity_bytes(),
                     each.available_bytes(),
                     byte_line(signals, each.device()),
                     each.inodes() > 0,
                     used});
    split_used(node, disks.back());
  }
  return disks;
}

const Disk& find_disk(const std::vector<Disk>& disks, const std::string& device) {
  static const Disk kNone;
  const auto found = std::ranges::find(disks, device, &Disk::device);
  return found == disks.end() ? kNone : *found;
}

Known<DiskRoom> disk_room(const NodeState& node, const std::vector<Disk>& disks, v1::Filesystem::Role role) {
  // Without imagefs, its thresholds may or may not apply to the same device.
  if (!layout_of(node.readings()))
    return node.gap_of(Source::kFilesystems).value_or(Gap{Source::kFilesystems, "nodefs is unknown"});
  if (const Gap* gap = node.policy.gap()) return *gap;
  const Disk& disk = find_disk(disks, find_filesystem(node.readings(), role)->device());
  DiskRoom room{std::ranges::count(disk.roles, v1::Filesystem::NODEFS) > 0 ? "nodefs" : "imagefs",
                std::max<std::int64_t>(disk.available - disk.threshold.value_or(0), 0), 0};
  if (const v1::Filesystem& own = *find_filesystem(node.readings(), role); own.has_quota_available_bytes())
    room.writable = std::min(room.writable, own.quota_available_bytes());
  const bool no_pods = node.requested.get() != nullptr && node.pods.empty();
  if (const auto gap = node.gap_of(Source::kUsage); gap && !no_pods) {
    room.promised = *gap;
    return room;
  }
  // Disk images lie in volumes. A layer's sparse files, such as /var/log/lastlog, do not fill.
  UsageSum growth = sum_all_pods(node.readings().usage(), {UsageItem::VOLUME}, disk.device);
  for (const PodState& pod : node.pods) {
    const DiskNeed need(pod, pod.requests);
    if (need.bytes() == 0) continue;
    if (need.to_volume != (role == v1::Filesystem::NODEFS) && layout_of(node.readings()) == Layout::kSplitDisk)
      continue;
    const std::int64_t counted =
        sum_usage(pod, kActualKinds, {disk.device}).bytes + sum_usage(pod, {UsageItem::VOLUME}, {disk.device}).promised;
    const std::int64_t declared = std::min(need.writes.value_or(0), disk.capacity);
    growth += {.promised = std::max<std::int64_t>(declared - counted, 0)};
    const std::int64_t request = std::min(need.request_beyond_writes(), 1024 * kMostDiskBytes - room.requested);
    room.requested += request;
    room.written += std::clamp<std::int64_t>(counted - declared, 0, request);
  }
  room.promised = growth.promised;
  return room;
}

}  // namespace headroom

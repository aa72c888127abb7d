#include "analysis/storage/devices.h"

#include <algorithm>

#include "analysis/storage/usage.h"
#include "base/text.h"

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

void split_used(const NodeState& node, const v1::Filesystem& filesystem, Device& device) {
  const v1::Snapshot& snapshot = node.readings();
  const auto set = [&](v1::StorageReport::Amount& amount, const UsageSum& sum) {
    amount.set_bytes(sum.bytes);
    if (filesystem.inodes() > 0) amount.set_inodes(sum.inodes);
  };
  UsageSum rest{filesystem.has_used_bytes() ? filesystem.used_bytes()
                                            : filesystem.capacity_bytes() - filesystem.available_bytes(),
                filesystem.inodes() - filesystem.inodes_free()};
  set(*device.mutable_used(), rest);
  // What a pod that is not measured holds would pass for the host's.
  if (node.gap_of(Source::kUsage)) return;
  const auto attribute = [&](v1::StorageReport::Amount& amount, const UsageSum& sum) {
    set(amount, sum);
    rest += {-sum.bytes, -sum.inodes};
  };
  const UsageSum pods = sum_all_pods(snapshot.usage(), kActualKinds, device.device());
  attribute(*device.mutable_pods(), pods);
  if (snapshot.origin() != v1::Snapshot::NODE_DIRECTORY) {  // the kubelet's summary leaves them out
    attribute(*device.mutable_dead_containers(), sum_all_pods(snapshot.usage(), kDeadKinds, device.device()));
  }
  device.set_promised_bytes(pods.promised);
  const v1::Filesystem* imagefs = find_filesystem(snapshot, v1::Filesystem::IMAGEFS);
  if (imagefs != nullptr && imagefs->device() == device.device() && snapshot.has_runtime()) {
    UsageSum images = estimate_images(snapshot, device.device());
    images.bytes = std::min(images.bytes, std::max<std::int64_t>(rest.bytes, 0));
    images.inodes = std::min(images.inodes, std::max<std::int64_t>(rest.inodes, 0));
    attribute(*device.mutable_images(), images);
    device.set_reclaimable_image_bytes(
        static_cast<std::int64_t>(static_cast<double>(images.bytes) * collectable_share(node)));
  }
  set(*device.mutable_unattributed(), rest);
}

}  // namespace

std::vector<Device> account_devices(const NodeState& node, const std::vector<SignalState>& signals) {
  std::vector<Device> devices;
  for (const v1::Filesystem& filesystem : node.readings().filesystems()) {
    const auto known = std::ranges::find(devices, filesystem.device(), &Device::device);
    Device& device = known != devices.end() ? *known : devices.emplace_back();
    device.add_roles(lower(v1::Filesystem::Role_Name(filesystem.role())));
    if (device.roles_size() > 1) continue;
    device.set_device(filesystem.device());
    device.set_capacity_bytes(filesystem.capacity_bytes());
    device.set_available_bytes(filesystem.available_bytes());
    if (const auto line = byte_line(signals, filesystem.device())) device.set_threshold_bytes(*line);
    split_used(node, filesystem, device);
  }
  return devices;
}

const Device& find_device(const std::vector<Device>& devices, const std::string& name) {
  const auto found = std::ranges::find(devices, name, &Device::device);
  return found == devices.end() ? Device::default_instance() : *found;
}

Known<DiskRoom> disk_room(const NodeState& node, const std::vector<Device>& devices, v1::Filesystem::Role role) {
  // Without imagefs, its thresholds may or may not apply to the same device.
  if (!layout_of(node.readings()))
    return node.gap_of(Source::kFilesystems).value_or(Gap{Source::kFilesystems, "nodefs is unknown"});
  if (const Gap* gap = node.policy.gap()) return *gap;
  const Device& device = find_device(devices, find_filesystem(node.readings(), role)->device());
  DiskRoom room{std::ranges::count(device.roles(), "nodefs") > 0 ? "nodefs" : "imagefs",
                std::max<std::int64_t>(device.available_bytes() - device.threshold_bytes(), 0), 0};
  if (const v1::Filesystem& own = *find_filesystem(node.readings(), role); own.has_quota_available_bytes())
    room.writable = std::min(room.writable, own.quota_available_bytes());
  const bool no_pods = node.requested.get() != nullptr && node.pods.empty();
  if (const auto gap = node.gap_of(Source::kUsage); gap && !no_pods) {
    room.promised = *gap;
    return room;
  }
  // Disk images lie in volumes. A layer's sparse files, such as /var/log/lastlog, do not fill.
  UsageSum growth = sum_all_pods(node.readings().usage(), {UsageItem::VOLUME}, device.device());
  for (const PodState& pod : node.pods) {
    const DiskNeed need(pod, pod.requests);
    if (need.bytes() == 0) continue;
    if (need.to_volume != (role == v1::Filesystem::NODEFS) && layout_of(node.readings()) == Layout::kSplitDisk)
      continue;
    const std::int64_t counted = sum_usage(pod, kActualKinds, {device.device()}).bytes +
                                 sum_usage(pod, {UsageItem::VOLUME}, {device.device()}).promised;
    const std::int64_t declared = std::min(need.writes.value_or(0), device.capacity_bytes());
    growth += {.promised = std::max<std::int64_t>(declared - counted, 0)};
    const std::int64_t request = std::min(need.request_beyond_writes(), 1024 * kMostDiskBytes - room.requested);
    room.requested += request;
    room.written += std::clamp<std::int64_t>(counted - declared, 0, request);
  }
  room.promised = growth.promised;
  return room;
}

}  // namespace headroom

#include "analysis/storage/devices.h"

#include <algorithm>

#include "analysis/storage/usage.h"
#include "base/text.h"
#include "base/units.h"

namespace headroom {
namespace {

using Device = v1::StorageReport::Device;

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
  const double youngest =
      to_seconds(node.snapshot.time()) - parse_duration(node.config().image_minimum_gc_age()).value_or(120);
  double all = 0;
  double collectable = 0;
  for (const v1::Runtime::Image& image : node.snapshot.runtime().images()) {
    const auto size = static_cast<double>(image.size_bytes());
    all += size;
    if (!image.in_use() && !image.pinned() && image.first_seen() <= youngest) collectable += size;
  }
  return all > 0 ? collectable / all : 0;
}

void split_used(const NodeState& node, const v1::Filesystem& filesystem, Device& device) {
  const v1::Snapshot& snapshot = node.snapshot;
  const auto set = [&](v1::StorageReport::Amount& amount, const UsageSum& sum) {
    amount.set_bytes(sum.bytes);
    if (filesystem.inodes() > 0) amount.set_inodes(sum.inodes);
  };
  UsageSum rest{filesystem.has_used_bytes() ? filesystem.used_bytes()
                                            : filesystem.capacity_bytes() - filesystem.available_bytes(),
                filesystem.inodes() - filesystem.inodes_free()};
  set(*device.mutable_used(), rest);
  if (!snapshot.has_usage()) return;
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

void list_devices(const NodeState& node, const std::vector<SignalState>& signals, v1::StorageReport& storage) {
  for (const v1::Filesystem& filesystem : node.snapshot.filesystems()) {
    auto& devices = *storage.mutable_devices();
    const auto known = std::ranges::find(devices, filesystem.device(), &Device::device);
    Device& device = known != devices.end() ? *known : *storage.add_devices();
    device.add_roles(lower(v1::Filesystem::Role_Name(filesystem.role())));
    if (device.roles_size() > 1) continue;
    device.set_device(filesystem.device());
    device.set_capacity_bytes(filesystem.capacity_bytes());
    device.set_available_bytes(filesystem.available_bytes());
    if (const auto line = byte_line(signals, filesystem.device())) device.set_threshold_bytes(*line);
    split_used(node, filesystem, device);
  }
}

void check_watched(Context& context, const std::vector<SignalState>& signals) {
  FindingText text{.id = finding::kUnwatchedFilesystem};
  for (const auto role : {v1::Filesystem::PODS, v1::Filesystem::LOGS}) {
    const v1::Filesystem* filesystem = find_filesystem(context.node.snapshot, role);
    if (filesystem == nullptr || std::ranges::any_of(signals, [&](const SignalState& signal) {
          return signal.filesystem != nullptr && signal.filesystem->device() == filesystem->device();
        })) {
      continue;
    }
    text.evidence.push_back(fmt::format("{} lies on {}", filesystem->path(), filesystem->device()));
  }
  if (text.evidence.empty()) return;
  text.message = fmt::format("Pods can fill a device that no eviction signal observes: {}.", join(text.evidence, "; "));
  text.fix =
      "Put the kubelet's whole root directory and the pod logs on one filesystem (podLogsDir moves the logs), or "
      "alert on that device's free space yourself.";
  context.raise(text);
}

void total_nodefs(Context& context, const v1::Filesystem& nodefs, std::optional<std::int64_t> line) {
  const NodeState& node = context.node;
  v1::StorageReport& storage = *context.report.mutable_storage();
  storage.set_writable_bytes(std::max<std::int64_t>(nodefs.available_bytes() - line.value_or(0), 0));
  const bool holdings_known = node.snapshot.has_usage()
                                  ? std::ranges::none_of(node.snapshot.usage().pods(), &v1::DiskUsage::Pod::incomplete)
                                  : node.pods_known() && node.pods.empty();
  if (holdings_known && storage.has_allocatable_bytes()) {
    const std::int64_t held = sum_all_pods(node.snapshot.usage(), kActualKinds, nodefs.device()).bytes;
    storage.set_corrected_allocatable_bytes(std::min(storage.allocatable_bytes(), held + storage.writable_bytes()));
  }
  if (line) return;
  context.raise({
      .id = finding::kNoDiskThreshold,
      .message = "No eviction threshold guards the bytes of nodefs: pods can fill it to the last block.",
      .evidence = {fmt::format("neither evictionHard nor evictionSoft sets one for {}, the device of {}",
                               nodefs.device(), nodefs.path())},
      .fix = "Add `nodefs.available: 10%` to evictionHard. Naming any signal there drops the defaults of all the "
             "others, unless mergeDefaultEvictionSettings is true (1.33 and later).",
  });
}

}  // namespace

void account_devices(Context& context, const std::vector<SignalState>& signals) {
  const NodeState& node = context.node;
  v1::StorageReport& storage = *context.report.mutable_storage();
  if (node.allocatable.has(kEphemeralStorage))
    storage.set_allocatable_bytes(node.allocatable[kEphemeralStorage].value());
  list_devices(node, signals, storage);
  // Without imagefs, its thresholds may or may not apply to the same device.
  const auto layout = layout_of(node.snapshot);
  if (!layout) return;
  storage.set_layout(layout == Layout::kSingle      ? "single"
                     : layout == Layout::kSplitDisk ? "split-disk"
                                                    : "split-image");
  check_watched(context, signals);
  const v1::Filesystem& nodefs = *find_filesystem(node.snapshot, v1::Filesystem::NODEFS);
  if (node.snapshot.has_kubelet()) total_nodefs(context, nodefs, byte_line(signals, nodefs.device()));
}

}  // namespace headroom

#include "analysis/storage/report.h"

#include "analysis/pressure/ranking.h"
#include "base/text.h"

namespace headroom {
namespace {

void describe_disk(const Disk& disk, v1::StorageReport::Device& out) {
  const auto amount = [&](const UsageSum& sum) {
    v1::StorageReport::Amount part;
    part.set_bytes(sum.bytes);
    if (disk.counts_inodes) part.set_inodes(sum.inodes);
    return part;
  };
  out.set_device(disk.device);
  for (const v1::Filesystem::Role role : disk.roles) out.add_roles(lower(v1::Filesystem::Role_Name(role)));
  out.set_capacity_bytes(disk.capacity);
  out.set_available_bytes(disk.available);
  if (disk.threshold) out.set_threshold_bytes(*disk.threshold);
  *out.mutable_used() = amount(disk.used);
  if (disk.pods) *out.mutable_pods() = amount(*disk.pods);
  if (disk.pods) out.set_promised_bytes(disk.pods->promised);
  if (disk.dead_containers) *out.mutable_dead_containers() = amount(*disk.dead_containers);
  if (disk.images) *out.mutable_images() = amount(*disk.images);
  if (disk.images) out.set_reclaimable_image_bytes(disk.reclaimable_images);
  if (disk.unattributed) *out.mutable_unattributed() = amount(*disk.unattributed);
}

void describe_disk_use(const PodDiskUse& use, bool deleted_files_known, v1::StorageReport::Pod& out) {
  out.set_pod(use.pod);
  out.set_counted_bytes(use.counted.bytes);
  out.set_counted_inodes(use.counted.inodes);
  out.set_actual_bytes(use.actual.bytes);
  out.set_actual_inodes(use.actual.inodes);
  out.set_layer_bytes(sum_items(use.items->items(), {UsageItem::LAYER}).bytes);
  out.set_log_bytes(sum_items(use.items->items(), {UsageItem::LOGS}).bytes);
  out.set_volume_bytes(sum_items(use.items->items(), {UsageItem::VOLUME}).bytes);
  if (deleted_files_known) out.set_hidden_bytes(use.actual.bytes - use.counted.bytes);
  out.set_promised_bytes(use.actual.promised);
  out.set_request_bytes(use.request);
  for (const UsageItem& item : use.items->items()) out.mutable_sparse_files()->MergeFrom(item.sparse_files());
  if (use.bytes_per_second) out.set_growth_bytes_per_second(*use.bytes_per_second);
  if (use.inodes_per_second) out.set_growth_inodes_per_second(*use.inodes_per_second);
}

void describe_storage_limit(const StorageLimit& limit, v1::StorageReport::Limit& out) {
  v1::StorageReport::Limit::Kind kind{};
  v1::StorageReport::Limit::Kind_Parse(kLimitKindNames[limit.kind], &kind);
  out.set_pod(limit.pod->name);
  out.set_kind(kind);
  out.set_name(limit.name);
  out.set_limit_bytes(limit.limit);
  out.set_used_bytes(limit.used.bytes);
  out.set_enforced(limit.enforced());
  out.set_note(limit.exemption);
  if (limit.outlook) *out.mutable_forecast() = to_forecast(limit.outlook->trend);
}

}  // namespace

v1::StorageReport make_storage_report(const Assessment& facts) {
  const NodeState& node = facts.node;
  v1::StorageReport storage;
  if (node.allocatable.has(kEphemeralStorage))
    storage.set_allocatable_bytes(node.allocatable[kEphemeralStorage].value());
  if (const auto layout = layout_of(node.readings())) storage.set_layout(kLayoutNames[*layout]);
  for (const Disk& disk : facts.disks) describe_disk(disk, *storage.add_devices());
  for (const PodDiskUse& use : facts.storage.pods)
    describe_disk_use(use, node.readings().usage().deleted_files_known(), *storage.add_pods());
  storage.mutable_growing()->Assign(facts.storage.growing.begin(), facts.storage.growing.end());
  for (const StorageLimit& limit : facts.limits) describe_storage_limit(limit, *storage.add_limits());
  if (const SignalState* tightest = tightest_disk_signal(node, facts.signals)) {
    for (const std::string& pod : eviction_order(node, *tightest).pods) storage.add_eviction_order(pod);
    if (!node.gap_of(Source::kUsage)) storage.set_eviction_signal(tightest->name());
  }
  const DiskRoom* nodefs = facts.capacity.disks.volumes.get();
  if (nodefs == nullptr) return storage;
  storage.set_writable_bytes(nodefs->writable);
  if (nodefs->promised.get() == nullptr || !storage.has_allocatable_bytes()) return storage;
  const Disk& disk = find_disk(facts.disks, find_filesystem(node.readings(), v1::Filesystem::NODEFS)->device());
  storage.set_corrected_allocatable_bytes(
      std::min(storage.allocatable_bytes(), disk.pods.value_or(UsageSum()).bytes + nodefs->writable));
  return storage;
}

}  // namespace headroom

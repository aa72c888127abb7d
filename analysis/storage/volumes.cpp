#include "analysis/storage/volumes.h"

#include "base/units.h"

namespace headroom {

std::vector<FillingVolume> forecast_volumes(const NodeState& node, Owners& owners) {
  std::vector<FillingVolume> filling;
  for (const v1::VolumeSpace& volume : node.readings().volumes()) {
    const PodState* pod = node.pod_with_uid(volume.pod_uid());
    const v1::Filesystem& space = volume.filesystem();
    for (const bool of_inodes : {false, true}) {
      const std::int64_t all = of_inodes ? space.inodes() : space.capacity_bytes();
      const std::int64_t left = of_inodes ? space.inodes_free() : space.available_bytes();
      if (pod == nullptr || all <= 0) continue;
      const std::string resource = (of_inodes ? "volume-inodes/" : "volume/") + volume.name();
      const Held held{.resource = resource,
                      .series = {Topic::kHeld, pod->uid + "/" + resource},
                      .at = node.read_at(Source::kVolumes),
                      .amount = std::max<std::int64_t>(all - left, 0),
                      .room = left};
      const Trend trend = owners.forecast_alone(*pod, held, noteworthy_growth(held)).trend;
      // A VM's disk image is made to fill its volume.
      const bool full = left <= std::min(all / 100, of_inodes ? 10'000 : kGiB) && !is_vm_launcher(*pod->object);
      if (full || (trend.alert && trend.time_left > 0s)) filling.push_back({pod, &volume, of_inodes, full, trend});
    }
  }
  return filling;
}

std::vector<HiddenFiles> find_hidden_files(const NodeState& node, const std::vector<Disk>& disks, Owners& owners) {
  constexpr double kLeastGrowthPerSecond = 16 * 1024;
  std::vector<HiddenFiles> found;
  for (const PodState& pod : node.pods) {
    if (pod.usage == nullptr) continue;
    for (const UsageItem& item : pod.usage->items()) {
      if (item.kind() != UsageItem::DELETED) continue;
      const Disk& disk = find_disk(disks, item.device());
      if (disk.capacity == 0 || item.bytes() < std::clamp(disk.capacity / 100, 64 * kMiB, kGiB)) continue;
      const std::string resource = "deleted/" + item.device();
      const Held held{.resource = resource,
                      .series = {Topic::kHeld, pod.uid + "/" + resource},
                      .at = node.read_at(Source::kUsage),
                      .amount = item.bytes(),
                      .room = std::max<std::int64_t>(disk.available - disk.threshold.value_or(0), 0),
                      .unwritten = item.unwritten_bytes()};
      const OwnOutlook outlook = owners.forecast_alone(pod, held, kMiB);
      const std::optional<double> rate = outlook.excused ? std::nullopt : outlook.trend.consumption_per_second;
      found.push_back({&pod, &item, rate >= kLeastGrowthPerSecond ? rate : std::nullopt,
                       static_cast<double>(held.amount) / static_cast<double>(held.amount + held.room)});
    }
  }
  return found;
}

}  // namespace headroom

#include "analysis/storage/pods.h"

#include <algorithm>

#include "base/units.h"
#include "model/requests.h"

namespace headroom {
namespace {

// Smaller pods keep no history: they cannot be what fills a disk.
constexpr std::int64_t kFollowedBytes = kMiB;
constexpr std::int64_t kFollowedInodes = 200;
constexpr double kGrowingBytesPerSecond = 16 * 1024;

PodDiskUse disk_use_of(const NodeState& node, const PodState& pod) {
  return {pod.name, sum_usage(pod, kCountedKinds), sum_usage(pod, kActualKinds), pod.usage,
          eviction_request(pod, kEphemeralStorage, node.minor).value()};
}

void follow_growth(const NodeState& node, const std::vector<Disk>& disks, HistoryTracker& tracker, const PodState& pod,
                   PodDiskUse& row) {
  for (const Disk& disk : disks) {
    const UsageSum held = sum_usage(pod, kActualKinds, {disk.device});
    const auto rate = [&](Topic unit, std::int64_t amount, std::int64_t least) {
      if (amount < least) return std::optional<double>();
      return tracker.rate({unit, pod.uid + "/" + disk.device}, node.read_at(Source::kUsage),
                          static_cast<double>(amount));
    };
    const auto bytes = rate(Topic::kPodBytes, held.bytes - held.unwritten, kFollowedBytes);
    const auto inodes = rate(Topic::kPodInodes, held.inodes, kFollowedInodes);
    if (bytes) row.bytes_per_second = row.bytes_per_second.value_or(0) + *bytes;
    if (inodes) row.inodes_per_second = row.inodes_per_second.value_or(0) + *inodes;
  }
}

}  // namespace

PodStorage account_pod_storage(const NodeState& node, const std::vector<Disk>& disks, HistoryTracker& tracker) {
  PodStorage storage;
  for (const PodState& pod : node.pods) {
    if (pod.usage == nullptr || pod.usage->incomplete()) continue;
    storage.pods.push_back(disk_use_of(node, pod));
    follow_growth(node, disks, tracker, pod, storage.pods.back());
  }
  // Without the pods' specs there is usage only from a summary, where their names stand in for UIDs.
  if (!node.readings().has_pods()) {
    for (const v1::DiskUsage::Pod& usage : node.readings().usage().pods()) {
      PodState named{{}, usage.uid()};
      named.usage = &usage;
      storage.pods.push_back(disk_use_of(node, named));
    }
  }
  std::vector<std::pair<double, std::string>> growing;
  for (const PodDiskUse& row : storage.pods) {
    if (row.bytes_per_second >= kGrowingBytesPerSecond) growing.emplace_back(-*row.bytes_per_second, row.pod);
  }
  std::ranges::sort(growing);
  for (const auto& [rate, pod] : growing) storage.growing.push_back(pod);
  std::ranges::stable_sort(storage.pods, std::greater(), [](const PodDiskUse& each) { return each.actual.bytes; });
  return storage;
}

}  // namespace headroom

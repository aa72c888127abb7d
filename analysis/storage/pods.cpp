#include "analysis/storage/pods.h"

#include <algorithm>

#include "analysis/storage/usage.h"
#include "base/units.h"
#include "model/requests.h"

namespace headroom {
namespace {

using PodRow = v1::StorageReport::Pod;

// Smaller pods keep no history: they cannot be what fills a disk.
constexpr std::int64_t kFollowedBytes = kMiB;
constexpr std::int64_t kFollowedInodes = 200;
constexpr double kGrowingBytesPerSecond = 16 * 1024;

PodRow pod_row(const NodeState& node, const PodState& pod) {
  PodRow row;
  const UsageSum counted = sum_usage(pod, kCountedKinds);
  const UsageSum actual = sum_usage(pod, kActualKinds);
  row.set_pod(pod.name);
  row.set_counted_bytes(counted.bytes);
  row.set_counted_inodes(counted.inodes);
  row.set_actual_bytes(actual.bytes);
  row.set_actual_inodes(actual.inodes);
  row.set_layer_bytes(sum_usage(pod, {UsageItem::LAYER}).bytes);
  row.set_log_bytes(sum_usage(pod, {UsageItem::LOGS}).bytes);
  row.set_volume_bytes(sum_usage(pod, {UsageItem::VOLUME}).bytes);
  if (node.readings().usage().deleted_files_known()) row.set_hidden_bytes(actual.bytes - counted.bytes);
  row.set_promised_bytes(actual.promised);
  row.set_request_bytes(eviction_request(pod, kEphemeralStorage, node.minor).value());
  for (const UsageItem& item : pod.usage->items()) row.mutable_sparse_files()->MergeFrom(item.sparse_files());
  return row;
}

void follow_growth(const NodeState& node, const std::vector<Device>& devices, HistoryTracker& tracker,
                   const PodState& pod, PodRow& row) {
  for (const Device& device : devices) {
    const UsageSum held = sum_usage(pod, kActualKinds, {device.device()});
    const auto rate = [&](const char* unit, std::int64_t amount, std::int64_t least) {
      if (amount < least) return std::optional<double>();
      return tracker.rate(fmt::format("{}/{}/{}", unit, pod.uid, device.device()), node.read_at(Source::kUsage),
                          static_cast<double>(amount));
    };
    const auto bytes = rate("bytes", held.bytes - held.unwritten, kFollowedBytes);
    const auto inodes = rate("inodes", held.inodes, kFollowedInodes);
    if (bytes) row.set_growth_bytes_per_second(row.growth_bytes_per_second() + *bytes);
    if (inodes) row.set_growth_inodes_per_second(row.growth_inodes_per_second() + *inodes);
  }
}

}  // namespace

PodStorage account_pod_storage(const NodeState& node, const std::vector<Device>& devices, HistoryTracker& tracker) {
  PodStorage storage;
  for (const PodState& pod : node.pods) {
    if (pod.usage == nullptr || pod.usage->incomplete()) continue;
    storage.pods.push_back(pod_row(node, pod));
    follow_growth(node, devices, tracker, pod, storage.pods.back());
  }
  // Without the pods' specs there is usage only from a summary, where their names stand in for UIDs.
  if (!node.readings().has_pods()) {
    for (const v1::DiskUsage::Pod& usage : node.readings().usage().pods()) {
      PodState named{{}, usage.uid()};
      named.usage = &usage;
      storage.pods.push_back(pod_row(node, named));
    }
  }
  std::vector<std::pair<double, std::string>> growing;
  for (const PodRow& row : storage.pods) {
    if (row.growth_bytes_per_second() >= kGrowingBytesPerSecond)
      growing.emplace_back(-row.growth_bytes_per_second(), row.pod());
  }
  std::ranges::sort(growing);
  for (const auto& [rate, pod] : growing) storage.growing.push_back(pod);
  std::ranges::stable_sort(storage.pods, std::greater(), &PodRow::actual_bytes);
  return storage;
}

}  // namespace headroom

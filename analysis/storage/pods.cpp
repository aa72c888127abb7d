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
// Programs unlink their temporary files at once, and hold them for a moment.
constexpr double kHiddenSettleSeconds = 15;

void fill_row(const NodeState& node, const PodState& pod, PodRow& row) {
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
  if (node.snapshot.usage().deleted_files_known()) row.set_hidden_bytes(actual.bytes - counted.bytes);
  row.set_promised_bytes(actual.promised);
  row.set_request_bytes(eviction_request(*pod.pod, kEphemeralStorage, node.minor).value());
  for (const UsageItem& item : pod.usage->items()) row.mutable_sparse_files()->MergeFrom(item.sparse_files());
}

void follow_growth(Context& context, const PodState& pod, PodRow& row, std::vector<PodGrowth>& growth) {
  if (pod.usage->incomplete()) return;  // a first scan is no growth
  for (const v1::StorageReport::Device& device : context.report.storage().devices()) {
    const UsageSum held = sum_usage(pod, kActualKinds, {device.device()});
    const auto rate = [&](const char* unit, std::int64_t amount, std::int64_t least) {
      if (amount < least) return std::optional<double>();
      return context.recall.rate(fmt::format("{}/{}/{}", unit, pod.uid, device.device()), static_cast<double>(amount));
    };
    const auto bytes = rate("bytes", held.bytes, kFollowedBytes);
    const auto inodes = rate("inodes", held.inodes, kFollowedInodes);
    if (bytes) row.set_growth_bytes_per_second(row.growth_bytes_per_second() + *bytes);
    if (inodes) row.set_growth_inodes_per_second(row.growth_inodes_per_second() + *inodes);
    if (bytes > 0 || inodes > 0) growth.push_back({pod.name, device.device(), bytes.value_or(0), inodes.value_or(0)});
  }
}

void check_hidden(Context& context, const PodState& pod, const PodRow& row) {
  FindingText text{.id = finding::kHiddenDiskUsage, .pod = pod.name};
  for (const UsageItem& item : pod.usage->items()) {
    if (item.kind() != UsageItem::DELETED) continue;
    const auto& devices = context.report.storage().devices();
    const auto device = std::ranges::find(devices, item.device(), &v1::StorageReport::Device::device);
    if (device == devices.end() || item.bytes() < std::clamp(device->capacity_bytes() / 100, 64 * kMiB, kGiB)) continue;
    text.evidence.push_back(fmt::format("{} in {} on {}; the largest is {}, held by process {}",
                                        format_bytes(item.bytes()), count_of(item.inodes(), "deleted file"),
                                        item.device(), item.name(), item.pid()));
  }
  if (text.evidence.empty()) return;
  text.message = fmt::format(
      "Holds {} in deleted files. The kubelet counts only {} for it, so under disk pressure it may evict others first.",
      format_bytes(row.hidden_bytes()), format_bytes(row.counted_bytes()));
  text.fix =
      "Make the process close or reopen the file, or restart its container. Storage limits do not see such files.";
  context.raise(text, kHiddenSettleSeconds);
}

}  // namespace

std::vector<PodGrowth> account_pod_storage(Context& context) {
  v1::StorageReport& storage = *context.report.mutable_storage();
  std::vector<PodGrowth> growth;
  std::vector<std::pair<double, std::string>> growing;
  for (const PodState& pod : context.node.pods) {
    if (pod.usage == nullptr) continue;
    PodRow& row = *storage.add_pods();
    fill_row(context.node, pod, row);
    follow_growth(context, pod, row, growth);
    check_hidden(context, pod, row);
    if (row.growth_bytes_per_second() >= kGrowingBytesPerSecond) {
      growing.emplace_back(-row.growth_bytes_per_second(), pod.name);
    }
  }
  // Without the pods' specs there is usage only from a summary, where their names stand in for UIDs.
  if (!context.node.pods_known()) {
    for (const v1::DiskUsage::Pod& usage : context.node.snapshot.usage().pods()) {
      fill_row(context.node, {.pod = &v1::Pod::default_instance(), .name = usage.uid(), .usage = &usage},
               *storage.add_pods());
    }
  }
  std::stable_sort(
      storage.mutable_pods()->pointer_begin(), storage.mutable_pods()->pointer_end(),
      [](const PodRow* left, const PodRow* right) { return left->actual_bytes() > right->actual_bytes(); });
  std::ranges::sort(growing);
  for (const auto& [rate, pod] : growing) storage.add_growing(pod);
  return growth;
}

}  // namespace headroom

#include "analysis/findings/rule.h"
#include "analysis/storage/usage.h"

namespace headroom {

Findings hidden_disk_usage(const Assessment& facts) {
  Findings result;
  if (!facts.node.readings().usage().deleted_files_known())
    result.gap = Gap{Source::kUsage, "deleted files that are still open were not looked for"};
  for (const PodState& pod : facts.node.pods) {
    if (pod.usage == nullptr) continue;
    Finding finding{.pod = pod.name};
    for (const UsageItem& item : pod.usage->items()) {
      if (item.kind() != UsageItem::DELETED) continue;
      const std::int64_t capacity = find_disk(facts.disks, item.device()).capacity;
      if (capacity == 0 || item.bytes() < std::clamp(capacity / 100, 64 * kMiB, kGiB)) continue;
      finding.evidence.push_back(fmt::format("{} in {} on {}; the largest is {}, held by process {}",
                                             format_bytes(item.bytes()), count_of(item.inodes(), "deleted file"),
                                             item.device(), item.name(), item.pid()));
    }
    if (finding.evidence.empty()) continue;
    finding.message = fmt::format(
        "Holds {} in deleted files. The kubelet counts only {} for it, so under disk pressure it may evict others "
        "first.",
        format_bytes(sum_usage(pod, {UsageItem::DELETED}).bytes), format_bytes(sum_usage(pod, kCountedKinds).bytes));
    finding.fix =
        "Make the process close or reopen the file, or restart its container. Storage limits do not see such files.";
    result.found.push_back(std::move(finding));
  }
  return result;
}

}  // namespace headroom

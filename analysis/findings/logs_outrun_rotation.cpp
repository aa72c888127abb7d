#include "analysis/findings/rule.h"
#include "analysis/storage/usage.h"

namespace headroom {

Findings logs_outrun_rotation(const Assessment& facts) {
  // A restarted container keeps an older instance's files, and each file overshoots by what comes between two looks.
  constexpr std::int64_t kFarAbove = 10;
  const KubeletPolicy* policy = facts.node.policy.get();
  if (policy == nullptr || !policy->log_file_size.positive()) return {};
  const std::int64_t allowed =
      std::min(policy->log_file_size.value(), std::int64_t{1} << 44) * std::min(policy->log_files, 10'000);
  Findings result;
  for (const PodState& pod : facts.node.pods) {
    for (const Container& container : pod.containers) {
      const std::int64_t bytes = sum_usage(pod, {UsageItem::LOGS}, {.name = container.name()}).bytes;
      if (bytes <= kFarAbove * allowed) continue;
      const std::string fact =
          fmt::format("container {} has {} of logs, where {} of {} allow {}", container.name(), format_bytes(bytes),
                      count_of(policy->log_files, "file"), policy->log_file_size.str(), format_bytes(allowed));
      result.found.push_back(
          {.pod = pod.name,
           .container = container.name(),
           .message = fmt::format("It logs faster than the kubelet rotates: {}.", fact),
           .evidence = {fact},
           .fix = "Make it log less. An ephemeral-storage limit has it evicted before the node fills."});
      break;
    }
  }
  return result;
}

}  // namespace headroom

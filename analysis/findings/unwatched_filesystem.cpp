#include "analysis/findings/rule.h"

namespace headroom {

Findings unwatched_filesystem(const Assessment& facts) {
  if (facts.node.gap_of(Source::kFilesystems)) return {};
  Finding finding;
  for (const auto role : {v1::Filesystem::PODS, v1::Filesystem::LOGS}) {
    const v1::Filesystem* filesystem = find_filesystem(facts.node.readings(), role);
    const auto watches = [&](const SignalState& each) {
      return each.filesystem != nullptr && each.filesystem->device() == filesystem->device();
    };
    if (filesystem == nullptr || std::ranges::any_of(facts.signals, watches)) continue;
    finding.evidence.push_back(fmt::format("{} lies on {}", filesystem->path(), filesystem->device()));
  }
  if (finding.evidence.empty()) return {};
  finding.message =
      fmt::format("Pods can fill a device that no eviction signal observes: {}.", join(finding.evidence, "; "));
  finding.fix =
      "Put the kubelet's whole root directory and the pod logs on one filesystem (podLogsDir moves the logs), or "
      "alert on that device's free space yourself.";
  return {{finding}};
}

}  // namespace headroom

#include "analysis/findings/rule.h"

namespace headroom {
namespace {

std::string describe_limit(const StorageLimit& limit) {
  const std::string subject = limit.kind == StorageLimit::Kind::kPod        ? "the pod"
                              : limit.kind == StorageLimit::Kind::kEmptyDir ? "emptyDir " + limit.name
                                                                            : "container " + limit.name;
  const std::string when = limit.used.bytes > limit.limit ? "is past it"
                           : limit.trend->time_left
                               ? "will pass it in about " + format_duration(*limit.trend->time_left)
                               : "is about to pass it";
  return fmt::format("{} uses {} of its limit of {} and {}{}", subject, format_bytes(limit.used.bytes),
                     format_bytes(limit.limit), when, limit.enforced() ? "" : " (" + limit.exemption + ")");
}

}  // namespace

Findings storage_limit_forecast(const Assessment& facts) {
  std::map<std::string, std::vector<const StorageLimit*>> by_pod;
  for (const StorageLimit& limit : facts.limits) {
    if (limit.trend && limit.trend->alert) by_pod[limit.pod].push_back(&limit);
  }
  Findings result;
  for (auto& [pod, limits] : by_pod) {
    std::ranges::stable_partition(limits, &StorageLimit::enforced);
    const StorageLimit& first = *limits.front();
    Finding& finding = result.found.emplace_back(Finding{
        .pod = pod,
        .container = first.kind == StorageLimit::Kind::kContainer ? first.name : "",
        .message = fmt::format(
            "{}: {}.", first.enforced() ? "The kubelet will evict it" : "The kubelet will not evict it for this",
            describe_limit(first)),
        .fix = fmt::format("Make it write less, or recreate it with a larger {}.",
                           first.kind == StorageLimit::Kind::kEmptyDir ? "sizeLimit" : "ephemeral-storage limit")});
    for (const StorageLimit* limit : limits) finding.evidence.push_back(describe_limit(*limit));
  }
  return result;
}

}  // namespace headroom

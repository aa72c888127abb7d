#include "analysis/findings/rule.h"

namespace headroom {
namespace {

std::string describe_limit(const StorageLimit& limit) {
  const std::string subject = limit.kind() == StorageLimit::POD         ? "the pod"
                              : limit.kind() == StorageLimit::EMPTY_DIR ? "emptyDir " + limit.name()
                                                                        : "container " + limit.name();
  const v1::Forecast& forecast = limit.forecast();
  const std::string when = limit.used_bytes() > limit.limit_bytes() ? "is past it"
                           : forecast.has_seconds_to_threshold()
                               ? "will pass it in about " + format_duration(Seconds(forecast.seconds_to_threshold()))
                               : "is about to pass it";
  return fmt::format("{} uses {} of its limit of {} and {}{}", subject, format_bytes(limit.used_bytes()),
                     format_bytes(limit.limit_bytes()), when, limit.enforced() ? "" : " (" + limit.note() + ")");
}

}  // namespace

Findings storage_limit_forecast(const Assessment& facts) {
  std::map<std::string, std::vector<const StorageLimit*>> by_pod;
  for (const StorageLimit& limit : facts.limits) {
    if (limit.forecast().alert()) by_pod[limit.pod()].push_back(&limit);
  }
  Findings result;
  for (auto& [pod, limits] : by_pod) {
    std::ranges::stable_partition(limits, &StorageLimit::enforced);
    const StorageLimit& first = *limits.front();
    Finding& finding = result.found.emplace_back(Finding{
        .pod = pod,
        .container = first.kind() == StorageLimit::CONTAINER ? first.name() : "",
        .message = fmt::format(
            "{}: {}.", first.enforced() ? "The kubelet will evict it" : "The kubelet will not evict it for this",
            describe_limit(first)),
        .fix = fmt::format("Make it write less, or recreate it with a larger {}.",
                           first.kind() == StorageLimit::EMPTY_DIR ? "sizeLimit" : "ephemeral-storage limit")});
    for (const StorageLimit* limit : limits) finding.evidence.push_back(describe_limit(*limit));
  }
  return result;
}

}  // namespace headroom

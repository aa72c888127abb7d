#include "analysis/findings/own_limit.h"

namespace headroom {
namespace {

Finding finding_for(const NodeState& node, const StorageLimit& limit) {
  using Kind = StorageLimit::Kind;
  const std::string subject = limit.kind == Kind::kPod        ? "The pod"
                              : limit.kind == Kind::kEmptyDir ? "The emptyDir " + limit.name
                                                              : "Container " + limit.name;
  const std::string state = fmt::format("{} uses {} of its storage limit of {}", subject,
                                        format_bytes(limit.used.bytes), format_bytes(limit.limit));
  Finding finding{.pod = limit.pod->name,
                  .container = limit.kind == Kind::kContainer ? limit.name : "",
                  .cause = limit.is_reached() ? "AtLimit" : "Growing",
                  .message = state + ". ",
                  .evidence = {state},
                  .fix = fmt::format("Make it write less, or recreate it with a larger {}.",
                                     limit.kind == Kind::kEmptyDir ? "sizeLimit" : "ephemeral-storage limit")};
  if (!limit.is_reached()) finding.message += describe_pace(limit.outlook->trend) + " ";
  finding.message += !limit.enforced()    ? fmt::format("The kubelet will not evict it for this: {}.", limit.exemption)
                     : limit.is_reached() ? "The kubelet evicts a pod that is past its limit."
                                          : "The kubelet would then evict it.";
  if (!limit.is_reached()) weigh_heading(node, *limit.pod, *limit.outlook, finding);
  return finding;
}

}  // namespace

Findings storage_limit_forecast(const Assessment& facts) {
  std::vector<const StorageLimit*> due;
  for (const StorageLimit& limit : facts.limits) {
    if (limit.outlook && limit.outlook->trend.alert) due.push_back(&limit);
  }
  std::ranges::stable_partition(due, &StorageLimit::enforced);
  Findings result;
  for (const StorageLimit* limit : due) keep_worst(finding_for(facts.node, *limit), result);
  return result;
}

}  // namespace headroom

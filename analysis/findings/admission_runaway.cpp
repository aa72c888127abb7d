#include "analysis/admission/wording.h"
#include "analysis/findings/rule.h"

namespace headroom {
namespace {

// The next replica is usually bound already, and is about to be rejected too: its request takes no room.
NodeCapacity without_siblings(const Assessment& facts, const std::string& rejected) {
  NodeCapacity capacity = facts.capacity;
  ResourceList* requested = capacity.requested.get();
  const std::string stem = rejected.substr(0, rejected.rfind('-') + 1);
  for (const PodState& pod : facts.node.pods) {
    if (requested != nullptr && !stem.empty() && pod.name.starts_with(stem) && !pod.allocated &&
        pod.object->status().phase() == "Pending")
      requested->subtract(node_charge(pod, capacity.minor));
  }
  return capacity;
}

}  // namespace

Findings admission_runaway(const Assessment& facts) {
  Findings result;
  for (const Runaway& runaway : facts.runaways) {
    const std::string& reason = runaway.newest->status().reason();
    Finding& finding = result.found.emplace_back(
        Finding{.pod = qualified_name(runaway.newest->metadata()),
                .cause = reason,
                .message = fmt::format("The kubelet keeps rejecting the pods of {} with {}, and each is replaced by "
                                       "another that the scheduler sends here.",
                                       runaway.controller, reason),
                .evidence = {fmt::format("{} were rejected", count_of(runaway.rejections, "pod"))},
                .fix = "Keep the workload off this node, or schedule it through headroom-extender.",
                .identity = runaway.controller});
    v1::Pod again = *runaway.newest;
    again.clear_status();
    const auto pod = Pod::parse(std::move(again));
    if (!pod) continue;
    const PodDemand demand(*pod);
    const NodeCapacity capacity = without_siblings(facts, finding.pod);
    const Admission admission = admit(capacity, demand);
    if (admission.refusals.empty() || text_of(admission.refusals.front()).code != reason) continue;
    const Explanation why = explain_reason(admission.refusals.front(), capacity, demand);
    finding.evidence.push_back(why.message);
    if (!why.fix.empty()) finding.fix = why.fix + " Change the controller's template, and delete its failed pods.";
  }
  return result;
}

}  // namespace headroom

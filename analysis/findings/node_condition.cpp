#include "analysis/findings/rule.h"

namespace headroom {

Findings node_condition(const Assessment& facts) {
  const Node* node = facts.node.node.get();
  if (node == nullptr) return {};
  Finding finding;
  for (const v1::Condition& each : node->object->status().conditions()) {
    // A threshold that Headroom sees to be met has a finding of its own, which names the condition.
    const auto pressure = kPressureNames.parse(each.type());
    const bool is_told = pressure && std::ranges::any_of(alerting(facts.forecasts, *pressure), &SignalForecast::met);
    if (!is_adverse(each) || is_told) continue;
    finding.evidence.push_back(describe_condition(each));
    if (!finding.cause.empty()) continue;
    finding.cause = each.type();
    finding.fix =
        !pressure
            ? "See the kubelet's log on the node, with journalctl -u kubelet."
            : "Free what ran short. The kubelet clears the condition five minutes after its threshold was last met.";
  }
  if (finding.evidence.empty()) return {};
  finding.message = fmt::format("The Node has the condition {}, so the scheduler keeps new pods from it.",
                                join(finding.evidence, " and "));
  return {{finding}};
}

}  // namespace headroom

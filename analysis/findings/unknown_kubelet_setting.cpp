#include "analysis/findings/rule.h"

namespace headroom {

Findings unknown_kubelet_setting(const Assessment& facts) {
  const auto& keys = facts.node.readings().kubelet().unknown_keys();
  if (keys.empty()) return {};
  // Any other key may be a later release's, or a distribution's own.
  const bool is_slip = std::ranges::any_of(keys, [](const std::string& each) { return each.ends_with("?)"); });
  return {
      {{.message = fmt::format(
            "The kubelet's files set {}. As far as Headroom knows, the kubelet has no such key and ignores it.",
            join_some({keys.begin(), keys.end()}, 5)),
        .evidence = {keys.begin(), keys.end()},
        .fix = "Correct the key or remove it, and check the file with `headroom preview` before the kubelet restarts.",
        .own_severity = is_slip ? v1::Finding::WARNING : v1::Finding::INFO}}};
}

}  // namespace headroom

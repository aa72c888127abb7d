#include "analysis/findings/rule.h"

namespace headroom {

Findings exclusive_cpu_on_reserved(const Assessment& facts) {
  const CpuSet* reserved = facts.node.reserved.get();
  if (reserved == nullptr) return {.gap = *facts.node.reserved.gap()};
  Findings result;
  for (const PodState& pod : facts.node.pods) {
    if (!pod.held.meets(*reserved)) continue;
    Finding& finding = result.found.emplace_back(
        Finding{.pod = pod.name,
                .message = fmt::format("Its exclusive CPUs {} are reserved ({}), so system daemons run on them too.",
                                       (pod.held & *reserved).str(), reserved->str()),
                .fix = "The reservation changed under a running pod. Drain the node, remove cpu_manager_state and "
                       "restart the kubelet."});
    for (const auto& [container, cpus] : pod.assigned) {
      if (!cpus.meets(*reserved)) continue;
      finding.container = container;
      finding.evidence.push_back(fmt::format("the checkpoint assigns container {} CPUs {}", container, cpus.str()));
    }
  }
  return result;
}

}  // namespace headroom

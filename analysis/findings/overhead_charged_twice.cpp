#include "analysis/findings/rule.h"
#include "model/requests.h"

namespace headroom {

Findings overhead_charged_twice(const Assessment& facts) {
  ResourceList lost;
  std::vector<std::string> pods;
  for (const PodState& pod : facts.node.pods) {
    if (pod.overhead.empty() || !is_charged_by_pod_status(pod, facts.node.minor)) continue;
    lost.add(pod.overhead);
    pods.push_back(pod.name);
  }
  if (pods.empty()) return {};
  return {{{.message =
                fmt::format("The scheduler charges the overhead of {} twice, which keeps {} of CPU and {} of "
                            "memory from other pods.",
                            count_of(std::ssize(pods), "pod"), lost[kCpu].str(), format_bytes(lost[kMemory].value())),
            .evidence = {"it adds spec.overhead to a status that includes it, for " + join_some(pods, 5)},
            .fix = "No setting of the node's changes this. Leave that much room, until the scheduler is mended."}}};
}

}  // namespace headroom

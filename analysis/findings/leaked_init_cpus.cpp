#include "analysis/findings/rule.h"

namespace headroom {

Findings leaked_init_cpus(const Assessment& facts) {
  Findings result;
  for (const Leak& leak : facts.cpu.leaks) {
    const PodState& pod = *leak.pod;
    Finding& finding = result.found.emplace_back(Finding{
        .pod = pod.name,
        .message = fmt::format(
            "Holds {} but is charged {}: a finished init container keeps CPUs {} for the pod's life.",
            count_of(pod.held.size(), "exclusive CPU"), format_millis(pod.requests[kCpu].millis()), leak.idle.str()),
        .fix =
            "Give the init container a fractional CPU request and limit, such as 900m, so that it runs in the shared "
            "pool. Then recreate the pod.",
        .brief = "Holding an init container's CPUs without being charged"});
    for (const Container& container : pod.containers) {
      const auto assigned = pod.assigned.find(container.name());
      if (assigned == pod.assigned.end()) continue;
      if (assigned->second.meets(leak.idle)) finding.container = container.name();
      finding.evidence.push_back(fmt::format("the checkpoint assigns {}container {} CPUs {}",
                                             container.role == PodContainer::Role::kInit ? "init " : "",
                                             container.name(), assigned->second.str()));
    }
  }
  return result;
}

}  // namespace headroom

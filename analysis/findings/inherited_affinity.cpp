#include "analysis/findings/rule.h"

namespace headroom {

Findings inherited_affinity(const Assessment& facts) {
  const v1::Cgroups& cgroups = facts.node.readings().cgroups();
  const auto runtime = cgroups.has_runtime_cpus() ? CpuSet::parse(cgroups.runtime_cpus()) : std::nullopt;
  if (!runtime) return {.gap = Gap{Source::kCgroups, "the runtime's process was not seen"}};
  Findings result;
  for (const PodState& pod : facts.node.pods) {
    Finding finding{.pod = pod.name};
    for (const Container& container : pod.containers) {
      const auto& [allowed, threads] = pod.placement(container);
      // Any other narrow mask is the workload's own choice, as with DPDK.
      if (!allowed || !threads || threads == allowed || threads != (*allowed & *runtime)) continue;
      if (finding.evidence.empty()) finding.container = container.name();
      finding.evidence.push_back(fmt::format("all threads of container {} are bound to CPUs {} of its cpuset {}",
                                             container.name(), threads->str(), allowed->str()));
    }
    if (finding.evidence.empty()) continue;
    finding.message =
        fmt::format("It kept the container runtime's affinity mask {}: {}.", runtime->str(), finding.evidence[0]);
    finding.fix =
        "Confine the runtime with AllowedCPUs= rather than CPUAffinity=, or use a runc or crun that resets the mask, "
        "then restart the pod. Until then `taskset -a -p` widens it.";
    result.found.push_back(std::move(finding));
  }
  return result;
}

}  // namespace headroom

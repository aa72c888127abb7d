#include "analysis/findings/rule.h"

namespace headroom {
namespace {

std::optional<std::string> drift_of(const NodeState& node, const CpuSet& reserved, const PodState& pod,
                                    const Container& container, CpuSet effective) {
  const auto assigned = pod.assigned.find(container.name());
  if (assigned == pod.assigned.end()) {
    // A shared container may be pinned to anything but another's CPUs. With no shared pool left the kubelet stops
    // moving it, which KubeletRestartUnsafe reports; and it never moves pods that workload partitioning manages.
    const bool unmanaged = node.policy.get()->partitioned && has_workload_target(*pod.object);
    if (unmanaged || node.checkpoint.get() == nullptr || node.checkpoint.get()->shared.empty()) return std::nullopt;
    const CpuSet taken = effective & (node.held - pod.held - reserved);
    if (taken.empty()) return std::nullopt;
    return fmt::format("shared container {} may run on CPUs {}, of which {} belong to other pods", container.name(),
                       effective.str(), taken.str());
  }
  // OpenShift's mixed CPUs add some reserved CPUs on purpose.
  if (lookup(pod.metadata().annotations(), "cpu-shared.crio.io/" + container.name()) == "enable") {
    effective -= reserved - assigned->second;
  }
  if (effective == assigned->second) return std::nullopt;
  return fmt::format("container {} is assigned CPUs {} but may run on {}", container.name(), assigned->second.str(),
                     effective.str());
}

}  // namespace

Findings cpuset_drift(const Assessment& facts) {
  const NodeState& node = facts.node;
  const CpuSet* reserved = node.reserved.get();
  if (reserved == nullptr) return {.gap = *node.reserved.gap()};
  Findings result;
  for (const PodState& pod : node.pods) {
    Finding finding{.pod = pod.name};
    for (const Container& container : pod.containers) {
      const auto& cpus = pod.placement(container).cpus;
      const auto drift = cpus && !node.held.empty() ? drift_of(node, *reserved, pod, container, *cpus) : std::nullopt;
      if (drift && finding.evidence.empty()) finding.container = container.name();
      if (drift) finding.evidence.push_back(*drift);
    }
    if (finding.evidence.empty()) continue;
    finding.message = fmt::format("Its cpuset is not what the kubelet assigned: {}.", finding.evidence.front());
    finding.fix =
        "Find what rewrote the cpuset (AllowedCPUs on a systemd unit, an NRI plugin, a tuning script, CPU hot-plug) "
        "and "
        "stop it. Then restart the container: the kubelet does not reapply a cpuset that it believes to be in place.";
    result.found.push_back(std::move(finding));
  }
  return result;
}

}  // namespace headroom

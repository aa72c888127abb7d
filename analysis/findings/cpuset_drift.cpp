#include "analysis/findings/rule.h"

namespace headroom {
namespace {

// A shared container may be pinned to anything but another's CPUs.
std::optional<std::string> intrusion_of(const NodeState& node, const CpuSet& reserved, const PodState& pod,
                                        const Container& container, const CpuSet& effective) {
  // The kubelet never moves pods that workload partitioning manages.
  const bool unmanaged = node.policy.value().partitioned && has_workload_target(*pod.object);
  if (unmanaged || node.checkpoint.get() == nullptr) return std::nullopt;
  const CpuSet taken = effective & (node.held - pod.held - reserved);
  if (taken.empty()) return std::nullopt;
  std::vector<std::string> owners;
  for (const PodState& other : node.pods) {
    if (other.held.meets(taken)) owners.push_back(other.name);
  }
  return fmt::format("shared container {} may run on CPUs {}, of which {} belong to {}", container.name(),
                     effective.str(), taken.str(), join_some(owners, 5));
}

std::optional<std::string> drift_of(const NodeState& node, const CpuSet& reserved, const PodState& pod,
                                    const Container& container, CpuSet effective) {
  const auto assigned = pod.assigned.find(container.name());
  if (assigned == pod.assigned.end()) return intrusion_of(node, reserved, pod, container, effective);
  // OpenShift's mixed CPUs add some reserved CPUs on purpose.
  if (lookup(pod.metadata().annotations(), "cpu-shared.crio.io/" + container.name()) == "enable") {
    effective -= reserved - assigned->second;
  }
  if (effective == assigned->second) return std::nullopt;
  return fmt::format("container {} is assigned CPUs {} but may run on {}", container.name(), assigned->second.str(),
                     effective.str());
}

void advise(const NodeState& node, const PodState& pod, Finding& finding) {
  if (!pod.assigned.contains(finding.container) && node.checkpoint.value().shared.empty()) {
    finding.cause = "EmptySharedPool";
    finding.message = fmt::format("No shared CPU is left, so it runs on exclusive ones: {}.", finding.evidence.front());
    finding.fix =
        "Move a pod with exclusive CPUs off this node, and keep one core shared from then on. The kubelet then moves "
        "the shared containers back by itself.";
    return;
  }
  finding.message = fmt::format("Its cpuset is not what the kubelet assigned: {}.", finding.evidence.front());
  finding.fix =
      "Find what rewrote the cpuset (AllowedCPUs on a systemd unit, an NRI plugin, a tuning script, CPU hot-plug) and "
      "stop it. Then restart the container: the kubelet does not reapply a cpuset that it believes to be in place.";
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
    advise(node, pod, finding);
    result.found.push_back(std::move(finding));
  }
  return result;
}

}  // namespace headroom

#include "analysis/cpu/placement.h"

namespace headroom {
namespace {

std::optional<std::string> drift_of(const NodeState& node, const PodState& pod, const PodContainer& container,
                                    CpuSet effective) {
  const auto assigned = pod.assigned.find(container.name());
  if (assigned == pod.assigned.end()) {
    // A shared container may be pinned to anything but another's CPUs. With no shared pool left the kubelet stops
    // moving it, which KubeletRestartUnsafe reports; and it never moves pods that workload partitioning manages.
    const bool unmanaged = node.snapshot.kubelet().workload_partitioning() && has_workload_target(*pod.pod);
    if (unmanaged || node.snapshot.checkpoint().default_cpus().empty()) return std::nullopt;
    const CpuSet taken = effective & (node.held - pod.held - node.reserved.value_or(CpuSet()));
    if (taken.empty()) return std::nullopt;
    return fmt::format("shared container {} may run on CPUs {}, of which {} belong to other pods", container.name(),
                       effective.str(), taken.str());
  }
  // OpenShift's mixed CPUs add some reserved CPUs on purpose.
  if (node.reserved &&
      lookup(pod.pod->metadata().annotations(), "cpu-shared.crio.io/" + container.name()) == "enable") {
    effective -= *node.reserved - assigned->second;
  }
  if (effective == assigned->second) return std::nullopt;
  return fmt::format("container {} is assigned CPUs {} but may run on {}", container.name(), assigned->second.str(),
                     effective.str());
}

void check_drift(Context& context, const PodState& pod) {
  FindingText text{.id = finding::kCpusetDrift, .pod = pod.name};
  for (const PodContainer& container : containers_of(*pod.pod)) {
    const v1::Cgroups::Child* cgroup = pod.cgroup_of(container);
    if (cgroup == nullptr || !cgroup->has_effective_cpus()) continue;
    if (auto drift = drift_of(context.node, pod, container, CpuSet::of(cgroup->effective_cpus()))) {
      text.evidence.push_back(*std::move(drift));
    }
  }
  if (text.evidence.empty()) return;
  text.message = fmt::format("Its cpuset is not what the kubelet assigned: {}.", text.evidence.front());
  text.fix =
      "Find what rewrote the cpuset (AllowedCPUs on a systemd unit, an NRI plugin, a tuning script, CPU hot-plug) and "
      "stop it. Then restart the container: the kubelet does not reapply a cpuset that it believes to be in place.";
  context.raise(text, context.node.settle_seconds());
}

void check_reserved(Context& context, const PodState& pod) {
  const CpuSet reserved = context.node.reserved.value_or(CpuSet());
  if (!pod.held.meets(reserved)) return;
  FindingText text{.id = finding::kExclusiveCpuOnReserved, .severity = v1::Finding::CRITICAL, .pod = pod.name};
  for (const auto& [container, cpus] : pod.assigned) {
    if (!cpus.meets(reserved)) continue;
    text.evidence.push_back(fmt::format("the checkpoint assigns container {} CPUs {}", container, cpus.str()));
  }
  text.message = fmt::format("Its exclusive CPUs {} are reserved ({}), so system daemons run on them too.",
                             (pod.held & reserved).str(), reserved.str());
  text.fix =
      "The reservation changed under a running pod. Drain the node, remove cpu_manager_state and restart the kubelet.";
  context.raise(text, context.node.settle_seconds());
}

void check_affinity(Context& context, const PodState& pod) {
  const v1::Cgroups& cgroups = context.node.snapshot.cgroups();
  if (!cgroups.has_runtime_cpus()) return;
  const CpuSet runtime = CpuSet::of(cgroups.runtime_cpus());
  FindingText text{.id = finding::kInheritedAffinity, .pod = pod.name};
  for (const PodContainer& container : containers_of(*pod.pod)) {
    const v1::Cgroups::Child* cgroup = pod.cgroup_of(container);
    if (cgroup == nullptr || !cgroup->has_thread_cpus()) continue;
    const CpuSet allowed = CpuSet::of(cgroup->effective_cpus());
    const CpuSet threads = CpuSet::of(cgroup->thread_cpus());
    // Any other narrow mask is the workload's own choice, as with DPDK.
    if (threads.empty() || threads == allowed || threads != (allowed & runtime)) continue;
    text.evidence.push_back(fmt::format("all threads of container {} are bound to CPUs {} of its cpuset {}",
                                        container.name(), threads.str(), allowed.str()));
  }
  if (text.evidence.empty()) return;
  text.message = fmt::format("It kept the container runtime's affinity mask {}: {}.", runtime.str(), text.evidence[0]);
  text.fix =
      "Confine the runtime with AllowedCPUs= rather than CPUAffinity=, or use a runc or crun that resets the mask, "
      "then restart the pod. Until then `taskset -a -p` widens it.";
  context.raise(text, context.node.settle_seconds());
}

}  // namespace

void check_placement(Context& context) {
  for (const PodState& pod : context.node.pods) {
    if (!context.node.held.empty()) check_drift(context, pod);
    check_reserved(context, pod);
    check_affinity(context, pod);
  }
}

}  // namespace headroom

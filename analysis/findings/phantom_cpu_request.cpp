#include "analysis/findings/rule.h"
#include "model/releases.h"

namespace headroom {
namespace {

// The kubelet's rewrite of a static pod stops at the first of these containers: app containers come first.
std::optional<Finding> rewrite_obstacle(const Pod& pod, bool skips_empty_containers) {
  Finding finding{.cause = "RewriteAbandoned"};
  std::vector<std::string> additions;
  for (const bool app : {true, false}) {
    for (const Container& container : pod.containers) {
      const bool cpu = container.wanted.requests.has(kCpu);
      const bool memory = container.wanted.requests.has(kMemory);
      if (app != (container.role == PodContainer::Role::kApp) || (cpu && memory)) continue;
      if (!cpu && !memory && skips_empty_containers) continue;
      const std::string name = fmt::format("{}container {}", app ? "" : "init ", container.name());
      const char* lacking = cpu ? "no memory request" : memory ? "no CPU request" : "no CPU or memory request";
      const char* addition = cpu ? "memory: 50Mi" : memory ? "cpu: 10m" : "cpu: 10m, memory: 50Mi";
      if (additions.empty()) {
        finding.container = container.name();
        finding.message =
            fmt::format("{} has {}, which makes the workload-partitioning rewrite give up", name, lacking);
      }
      additions.push_back(fmt::format("`{}` to resources.requests of {}", addition, name));
    }
  }
  if (additions.empty()) return std::nullopt;
  finding.fix = fmt::format("Add {}, so that the rewrite succeeds.", join(additions, ", and "));
  return finding;
}

Finding with_cause(const NodeState& node, const PodState& pod) {
  if (!pod.held.empty()) {
    return {.cause = "AssignedReservedCpus",
            .message = "the checkpoint assigns it reserved CPUs",
            .fix = "Recreate the pod, so that it gets CPUs outside the reservation."};
  }
  if (pod.pod_level.wanted.requests.has(kCpu)) {
    return {.cause = "PodLevelRequest",
            .message = "its pod-level CPU request is never rewritten by workload partitioning",
            .fix = "Move the CPU request from spec.resources to the containers."};
  }
  if (pod.overhead[kCpu] == pod.requests[kCpu]) {
    return {.cause = "RuntimeOverhead",
            .message = fmt::format("its CPU overhead of {} is never rewritten by workload partitioning",
                                   pod.overhead[kCpu].str()),
            .fix = fmt::format("Give it a RuntimeClass other than {}, with no cpu in overhead.podFixed.",
                               pod.spec().runtime_class_name())};
  }
  const auto reported =
      std::ranges::find_if(pod.containers, [](const Container& each) { return each.enforced[kCpu].positive(); });
  if (reported != pod.containers.end() && std::ranges::none_of(pod.containers, [](const Container& each) {
        return each.wanted.requests[kCpu].positive() || each.granted.requests[kCpu].positive();
      })) {
    return {.container = reported->name(),
            .cause = "SharesInStatus",
            .message = fmt::format(
                "its spec has no CPU, but the runtime reports the shares of container {}, and the scheduler "
                "counts status.containerStatuses[].resources",
                reported->name()),
            .fix = node.policy.value().partitioned
                       ? "Update OpenShift: from November 2025, 4.20 keeps these shares out of the status."
                       : "Drop cpushares from the pod's workload annotation and from the workload's table in CRI-O's "
                         "configuration."};
  }
  // The annotation says that the pinning is meant, whether or not the kubelet is OpenShift's.
  std::optional<Finding> obstacle;
  if (has_workload_target(*pod.object) && is_static(*pod.object)) {
    if (node.minor >= since::kRewriteSkipsEmptyContainers) obstacle = rewrite_obstacle(pod, true);
    if (!obstacle) obstacle = rewrite_obstacle(pod, false);
  }
  if (obstacle) return *obstacle;
  if (has_workload_target(*pod.object) && node.policy.value().partitioned) {
    return {.cause = "NotRewritten",
            .message = "it asks for workload partitioning, but was created without being rewritten",
            .fix = is_static(*pod.object) ? "Restart the kubelet, so that the pod is rewritten."
                                          : "Recreate the pod, so that it is rewritten."};
  }
  return {.cause = "PinnedFromOutside",
          .message = "something outside the kubelet pins it, and the scheduler cannot know",
          .fix = "Remove cpu from resources.requests and resources.limits of its containers."};
}

std::string loss_text(const Assessment& facts) {
  if (!facts.cpu.exclusive_corrected || facts.node.policy.value().admission.cpu != CpuPolicy::kStatic) return "";
  const int lost = *facts.cpu.exclusive_corrected - *facts.cpu.exclusive_now;
  if (lost <= 0) return " That costs no whole core today.";
  return fmt::format(" The node's phantom requests cost Guaranteed pods {} ({}).", count_of(lost, "CPU"),
                     count_of(lost / facts.node.pool.value().machine->cpus_per_core, "whole core"));
}

// A phantom is found only where the policy and the reservation are known.
Finding describe_phantom(const Assessment& facts, const PodState& pod) {
  const NodeState& node = facts.node;
  const CpuSet& reserved = node.reserved.value();
  Finding finding = with_cause(node, pod);
  finding.pod = pod.name;
  finding.brief = "Confined to reserved CPUs but charged for others";
  finding.message =
      fmt::format("Requests {} of CPU but runs only on the reserved CPUs {}: {}.{}",
                  format_millis(pod.requests[kCpu].millis()), reserved.str(), finding.message, loss_text(facts));
  for (const Container& container : pod.containers) {
    if (const auto& cpus = pod.placement(container).cpus) {
      finding.evidence.push_back(fmt::format("container {} may run only on CPUs {}", container.name(), cpus->str()));
    }
  }
  if (pod.cgroup_cpus && pod.cgroup_cpus->within(reserved))
    finding.evidence.push_back("the pod's cgroup allows only CPUs " + pod.cgroup_cpus->str());
  const int regained = facts.cpu.exclusive_corrected.value_or(0);
  if (regained > 0 && node.policy.value().admission.reserved_outside_pool &&
      regained == node.pool.value().free.size()) {
    finding.fix +=
        fmt::format(" Then do not give all {} away: with the last shared CPU taken, the kubelet cannot start again.",
                    count_of(regained, "CPU"));
  }
  return finding;
}

}  // namespace

Findings phantom_cpu_request(const Assessment& facts) {
  Findings result{.gap = facts.cpu.phantoms.gap, .unsettled = facts.cpu.phantoms.unsettled};
  for (const Phantom& phantom : facts.cpu.phantoms.found) result.found.push_back(describe_phantom(facts, *phantom.pod));
  return result;
}

}  // namespace headroom

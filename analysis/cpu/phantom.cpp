#include "analysis/cpu/phantom.h"

#include <algorithm>

#include "base/units.h"
#include "model/requests.h"

namespace headroom {
namespace {

constexpr int kFirstMinorThatSkipsEmptyContainers = 33;  // OpenShift 4.20

// A pod that holds CPUs outside the reservation is rightly charged, wherever it runs.
bool could_be_phantom(const PodState& pod, const CpuSet& reserved) {
  return pod.requests[kCpu].positive() && !reserved.empty() && pod.held.within(reserved);
}

std::optional<std::vector<std::string>> confinement(const NodeState& node, const PodState& pod) {
  const CpuSet& reserved = *node.reserved;
  if (pod.cgroup == nullptr) return std::nullopt;
  const auto inside = [&](const CpuSet& cpus) { return !cpus.empty() && cpus.within(reserved); };
  const bool pod_confined = inside(CpuSet::of(pod.cgroup->effective_cpus()));
  const CpuSet shared_pool = CpuSet::of(node.snapshot.checkpoint().default_cpus());
  std::vector<std::string> evidence;
  bool merely_shared = true;
  for (const PodContainer& container : containers_of(*pod.pod)) {
    const v1::Cgroups::Child* cgroup = pod.cgroup_of(container);
    if (cgroup == nullptr || !cgroup->has_effective_cpus()) continue;
    const CpuSet cpus = CpuSet::of(cgroup->effective_cpus());
    if (!inside(cpus)) return std::nullopt;
    merely_shared = merely_shared && cpus == shared_pool;
    evidence.push_back(fmt::format("container {} may run only on CPUs {}", container.name(), cpus.str()));
  }
  if (pod_confined) evidence.push_back("the pod's cgroup allows only CPUs " + pod.cgroup->effective_cpus());
  // A partitioned node never shares its reserved CPUs, but elsewhere the shared pool can shrink to them.
  if (evidence.empty() || (merely_shared && !pod_confined)) return std::nullopt;
  return evidence;
}

struct Cause {
  std::string text;
  std::string fix;
};

// The first container at which the kubelet's rewrite of a static pod stops: app containers come first.
std::optional<Cause> rewrite_obstacle(const v1::Pod& pod, bool skips_empty_containers) {
  for (const auto* list : {&pod.spec().containers(), &pod.spec().init_containers()}) {
    for (const v1::Container& container : *list) {
      const bool cpu = has_key(container.resources().requests(), kCpu);
      const bool memory = has_key(container.resources().requests(), kMemory);
      if ((cpu && memory) || (!cpu && !memory && skips_empty_containers)) continue;
      const std::string name =
          fmt::format("{}container {}", list == &pod.spec().containers() ? "" : "init ", container.name());
      const char* lacking = cpu ? "no memory request" : memory ? "no CPU request" : "no CPU or memory request";
      const char* addition = cpu ? "memory: 50Mi" : memory ? "cpu: 10m" : "cpu: 10m, memory: 50Mi";
      return Cause{fmt::format("{} has {}, which makes the workload-partitioning rewrite give up", name, lacking),
                   fmt::format("Add `{}` to resources.requests of {}, so that the rewrite succeeds", addition, name)};
    }
  }
  return std::nullopt;
}

Cause phantom_cause(const NodeState& node, const PodState& state) {
  const v1::Pod& pod = *state.pod;
  if (!state.held.empty()) {
    return {"the checkpoint assigns it reserved CPUs",
            "Recreate the pod, so that it gets CPUs outside the reservation"};
  }
  if (has_key(pod.spec().resources().requests(), kCpu)) {
    return {"its pod-level CPU request is never rewritten by workload partitioning",
            "Move the CPU request from spec.resources to the containers"};
  }
  const Quantity overhead = Quantity::of(lookup(pod.spec().overhead(), kCpu));
  if (overhead == state.requests[kCpu]) {
    return {fmt::format("its CPU overhead of {} is never rewritten by workload partitioning", overhead.str()),
            fmt::format("Give it a RuntimeClass other than {}, with no cpu in overhead.podFixed",
                        pod.spec().runtime_class_name())};
  }
  Cause outside{"something outside the kubelet pins it, and the scheduler cannot know",
                "Remove cpu from resources.requests and resources.limits of its containers, or stop pinning it"};
  if (!has_workload_target(pod)) return outside;
  std::optional<Cause> obstacle;
  if (is_static(pod) && node.minor >= kFirstMinorThatSkipsEmptyContainers) obstacle = rewrite_obstacle(pod, true);
  if (is_static(pod) && !obstacle) obstacle = rewrite_obstacle(pod, false);
  if (node.snapshot.kubelet().workload_partitioning()) {
    return obstacle.value_or(
        Cause{"it asks for workload partitioning, but was created without being rewritten",
              "Recreate the pod (for a static pod, restart the kubelet), so that it is rewritten"});
  }
  if (!obstacle) return outside;
  return {fmt::format("it is pinned from outside the kubelet; under workload partitioning, {}", obstacle->text),
          fmt::format("{}. Under workload partitioning: {}", outside.fix, obstacle->fix)};
}

std::string loss_text(const v1::CpuReport& cpu) {
  const int lost = cpu.exclusive_cpus_corrected() - cpu.exclusive_cpus_now();
  if (!cpu.has_exclusive_cpus_corrected() || cpu.policy() != "static") return "";
  if (lost <= 0) return " That costs no whole core today.";
  const std::string cores = count_of(lost / std::max(cpu.cpus_per_core(), 1), "whole core");
  return fmt::format(" The node's phantom requests cost Guaranteed pods {} ({}).", count_of(lost, "CPU"), cores);
}

}  // namespace

std::optional<std::vector<Phantom>> find_phantoms(const NodeState& node) {
  if (!node.pods_known() || !node.reserved) return std::nullopt;
  // Without the checkpoint, a shared pool that has shrunk cannot be told from pinning.
  const bool pool_unknown = !node.snapshot.checkpoint().damage().empty() ||
                            failed_source(node.snapshot.sources(), source::kCheckpoint) != nullptr;
  const bool pool_can_shrink_to_reserved = !node.pool || !node.pool->policy.reserved_outside_pool;
  std::vector<Phantom> phantoms;
  for (const PodState& pod : node.pods) {
    if (!could_be_phantom(pod, *node.reserved)) continue;
    if (!node.snapshot.has_cgroups()) return std::nullopt;
    auto evidence = confinement(node, pod);
    if (!evidence) continue;
    if (pool_unknown && pool_can_shrink_to_reserved) return std::nullopt;
    phantoms.push_back({&pod, pod.requests[kCpu].millis(), *std::move(evidence)});
  }
  return phantoms;
}

FindingText describe_phantom(const NodeState& node, const Phantom& phantom, const v1::CpuReport& cpu) {
  const Cause cause = phantom_cause(node, *phantom.pod);
  FindingText text{.id = finding::kPhantomCpuRequest, .pod = phantom.pod->name, .evidence = phantom.evidence};
  text.message = fmt::format("Requests {} of CPU but runs only on the reserved CPUs {}: {}.{}",
                             format_millis(phantom.millis), node.reserved->str(), cause.text, loss_text(cpu));
  text.fix = cause.fix + ".";
  if (node.pool && node.pool->policy.reserved_outside_pool && cpu.exclusive_cpus_corrected() > 0 &&
      cpu.exclusive_cpus_corrected() == node.pool->free.size()) {
    text.fix +=
        fmt::format(" Then do not give all {} away: with the last shared CPU taken, the kubelet cannot start again.",
                    count_of(cpu.exclusive_cpus_corrected(), "CPU"));
  }
  return text;
}

}  // namespace headroom

#include "analysis/cpu/assignments.h"

#include <set>
#include <unordered_map>

#include "analysis/admission/demand.h"

namespace headroom {
namespace {

using PodIndex = std::unordered_map<std::string_view, PodState*>;

PodIndex index_pods(NodeState& node, std::string PodState::*key) {
  PodIndex index;
  for (PodState& pod : node.pods) index[pod.*key] = &pod;
  return index;
}

void assign(NodeState& node, PodState* pod, const std::string& container, const CpuSet& cpus) {
  node.held |= cpus;
  if (pod == nullptr) return;
  pod->assigned[container] = cpus;
  pod->held |= cpus;
}

// The kubelet frees the entries of pods that are gone before it admits another. Gives all CPUs that the file knows of.
CpuSet join_checkpoint(NodeState& node, const CpuCheckpoint& checkpoint) {
  const PodIndex by_uid = index_pods(node, &PodState::uid);
  std::set<std::string> unlisted_but_running;
  for (const v1::Cgroups::Pod& cgroup : node.readings().cgroups().pods()) {
    if (!cgroup.children().empty() && !by_uid.contains(cgroup.uid())) unlisted_but_running.insert(cgroup.uid());
  }
  for (const auto& listed : node.listed_pods()) {
    const v1::Pod& pod = listed->object;
    if (is_finished(pod)) unlisted_but_running.erase(uid_on_node(pod));
  }
  CpuSet known = checkpoint.shared;
  for (const auto& [names, cpus] : checkpoint.entries) {
    known |= cpus;
    if (const auto pod = by_uid.find(names->pod_uid()); pod != by_uid.end()) {
      assign(node, pod->second, names->container(), cpus);
    } else if (node.requested.get() == nullptr || unlisted_but_running.contains(names->pod_uid())) {
      assign(node, nullptr, names->container(), cpus);
    }
  }
  return known;
}

void join_pod_resources(NodeState& node) {
  const PodIndex by_name = index_pods(node, &PodState::name);
  for (const v1::PodResources::Assignment& each : node.readings().pod_resources().assignments()) {
    const auto pod = by_name.find(each.pod());
    if (pod == by_name.end() && node.requested.get() != nullptr) continue;  // older kubelets list finished pods
    if (const auto cpus = CpuSet::parse(each.cpus()))
      assign(node, pod == by_name.end() ? nullptr : pod->second, each.container(), *cpus);
  }
  node.notes.emplace_back("Exclusive CPUs come from PodResources, which does not list those of init containers.");
}

// The kubelet records a pod's CPUs before it starts the pod, so the two sources are then from different moments.
const PodState* running_without_its_cpus(const NodeState& node) {
  const auto found = std::ranges::find_if(node.pods, [&](const PodState& pod) {
    const auto is_exclusive = [](const Container& each) {
      return each.role != PodContainer::Role::kInit && exclusive_cpus_of(each) > 0;
    };
    return pod.held.empty() && is_running_pinned(pod) && std::ranges::any_of(pod.containers, is_exclusive);
  });
  return found == node.pods.end() ? nullptr : &*found;
}

}  // namespace

Known<CpuPool> join_assignments(NodeState& node) {
  const bool may_be_static = node.policy.get() == nullptr || node.policy.value().admission.cpu == CpuPolicy::kStatic;
  CpuSet managed;  // the CPUs that the CPU Manager knows of; empty before it has started
  if (const auto* checkpoint = node.checkpoint.get();
      may_be_static && checkpoint && node.readings().checkpoint().policy_name() == "static") {
    managed = join_checkpoint(node, *checkpoint);
  } else if (may_be_static && node.readings().has_pod_resources() &&
             node.readings().origin() != v1::Snapshot::NODE_DIRECTORY) {
    join_pod_resources(node);
  } else if (may_be_static && node.checkpoint.failed()) {
    return *node.checkpoint.gap();
  }
  HEADROOM_NEED(machine, node.machine);
  HEADROOM_NEED(reserved, node.reserved);
  if (const PodState* pod = may_be_static ? running_without_its_cpus(node) : nullptr) {
    return Gap{Source::kCheckpoint, fmt::format("it has no CPUs for {}, which runs with exclusive ones", pod->name),
               true};
  }
  const CpuSet free = (managed.empty() ? machine->online : managed & machine->online) - reserved - node.held;
  return CpuPool{machine, reserved, machine->whole_cores(reserved), free};
}

}  // namespace headroom

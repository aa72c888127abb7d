// A workload that runs already is an update, and not a second copy.
#include "cluster/plan/parts.h"
#include "cluster/scheduler/budgets.h"
#include "model/subjects.h"

namespace headroom {
namespace {

// Kubernetes lets one pod go first where neither a surge nor an unavailable pod is allowed.
int unavailable_at_once(const NewWorkload& workload, int replicas) {
  const int unavailable = scaled_count(workload.strategy.max_unavailable, replicas, workload.kind == "DaemonSet");
  return unavailable == 0 && scaled_count(workload.strategy.max_surge, replicas) == 0 ? 1 : unavailable;
}

}  // namespace

const std::vector<RunningPods::Named>& RunningPods::pods_of(const NewWorkload& workload) {
  const std::string ns(namespace_of(workload.pod.metadata()));
  const auto [entry, added] = by_namespace_.try_emplace(ns);
  for (const PodGroup* group : added ? cluster_.ns(ns).groups : std::vector<const PodGroup*>()) {
    for (const StoredPod* pod : group->members) {
      if (pod->terminating) continue;
      const v1::ObjectMeta metadata = pod->object().metadata();
      entry->second["Pod/" + metadata.name()].emplace_back(metadata.name(), pod);
      for (const char* kind : {"Deployment", "ReplicaSet", "StatefulSet", "DaemonSet", "Job", "VirtualMachine",
                               "VirtualMachineInstance"}) {
        if (const std::string_view name = workload_name_of(metadata, kind); !name.empty())
          entry->second[fmt::format("{}/{}", kind, name)].emplace_back(metadata.name(), pod);
      }
    }
  }
  return entry->second[workload.kind + "/" + workload.name];
}

Rollout RunningPods::roll_out(const NewWorkload& workload, std::optional<std::vector<const NodeWithReport*>>& nodes) {
  const std::vector<Named>& pods = pods_of(workload);
  // A manifest that gives no count leaves it as it is.
  Rollout rollout{nodes ? static_cast<int>(nodes->size())
                        : workload.replicas.value_or(std::max(static_cast<int>(pods.size()), 1))};
  std::vector<const StoredPod*> old;
  for (const auto& [name, pod] : pods) {
    const ClusterNode* node = pod->cluster_node;
    if (node == nullptr || !node->node) {
      rollout.removed_first.push_back(pod);
      continue;
    }
    const bool stays =
        workload.unchanged.contains(name) && std::ssize(rollout.kept) < rollout.replicas &&
        (!nodes || std::erase_if(*nodes, [&](const NodeWithReport* each) { return each->cluster_node == node; }) > 0);
    (stays ? rollout.kept : old).push_back(pod);
  }
  // Pods that are not ready go first, and leave no less available.
  const auto unready =
      std::ranges::stable_partition(old, [](const StoredPod* pod) { return !pod->ready; }).begin() - old.begin();
  const int unavailable = unavailable_at_once(workload, rollout.replicas);
  const std::ptrdiff_t must_stay =
      nodes && unavailable > 0 ? 0 : rollout.replicas - unavailable - std::ssize(rollout.kept);
  const auto first_to_stay = old.end() - std::clamp<std::ptrdiff_t>(must_stay, 0, std::ssize(old) - unready);
  rollout.removed_first.insert(rollout.removed_first.end(), old.begin(), first_to_stay);
  rollout.replaced.assign(first_to_stay, old.end());
  return rollout;
}

}  // namespace headroom

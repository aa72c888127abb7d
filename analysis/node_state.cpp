#include "analysis/node_state.h"

#include <set>
#include <unordered_map>

#include "analysis/allocatable.h"
#include "base/units.h"
#include "model/names.h"
#include "model/requests.h"
#include "model/version.h"

namespace headroom {
namespace {

using PodIndex = std::unordered_map<std::string_view, PodState*>;

bool checkpoint_usable(const v1::Snapshot& snapshot) {
  return snapshot.has_checkpoint() && snapshot.checkpoint().damage().empty() &&
         snapshot.checkpoint().policy_name() == "static";
}

void assign(NodeState& node, PodState* pod, const std::string& container, const CpuSet& cpus) {
  node.held |= cpus;
  if (pod == nullptr) return;
  pod->assigned[container] = cpus;
  pod->held |= cpus;
}

// The kubelet frees the entries of pods that are gone before it admits another.
CpuSet join_checkpoint(NodeState& node, const PodIndex& by_uid) {
  const v1::Snapshot& snapshot = node.snapshot;
  std::set<std::string> unlisted_but_running;
  for (const v1::Cgroups::Pod& cgroup : snapshot.cgroups().pods()) {
    if (!cgroup.children().empty() && !by_uid.contains(cgroup.uid())) unlisted_but_running.insert(cgroup.uid());
  }
  for (const v1::Pod& pod : snapshot.pods().items()) {
    if (is_finished(pod)) unlisted_but_running.erase(uid_on_node(pod));
  }
  CpuSet known = CpuSet::of(snapshot.checkpoint().default_cpus());
  for (const v1::CpuCheckpoint::Entry& entry : snapshot.checkpoint().entries()) {
    const CpuSet cpus = CpuSet::of(entry.cpus());
    known |= cpus;
    if (const auto pod = by_uid.find(entry.pod_uid()); pod != by_uid.end()) {
      assign(node, pod->second, entry.container(), cpus);
    } else if (!node.pods_known() || unlisted_but_running.contains(entry.pod_uid())) {
      assign(node, nullptr, entry.container(), cpus);
    }
  }
  return known;
}

void join_pod_resources(NodeState& node) {
  PodIndex by_name;
  for (PodState& pod : node.pods) by_name[pod.name] = &pod;
  for (const v1::PodResources::Assignment& each : node.snapshot.pod_resources().assignments()) {
    const auto pod = by_name.find(each.pod());
    if (pod == by_name.end() && node.pods_known()) continue;  // older kubelets list finished pods
    assign(node, pod == by_name.end() ? nullptr : pod->second, each.container(), CpuSet::of(each.cpus()));
  }
  node.notes.emplace_back("Exclusive CPUs come from PodResources, which does not list those of init containers.");
}

void join_cpus(NodeState& node, const PodIndex& by_uid) {
  const v1::Snapshot& snapshot = node.snapshot;
  const CpuPolicy policy(node.config(), snapshot.kubelet().workload_partitioning());
  CpuSet managed;  // the CPUs that the CPU Manager knows of; empty before it has started
  bool assignments_known = true;
  if (checkpoint_usable(snapshot) && (policy.is_static || !snapshot.has_kubelet())) {
    managed = join_checkpoint(node, by_uid);
  } else if (policy.is_static && snapshot.has_pod_resources()) {
    join_pod_resources(node);
  } else if (policy.is_static) {
    assignments_known =
        snapshot.checkpoint().damage().empty() && !failed_source(snapshot.sources(), source::kCheckpoint);
  }

  if (!node.config().reserved_system_cpus().empty()) node.reserved = CpuSet::of(node.config().reserved_system_cpus());
  if (!node.machine || !snapshot.has_kubelet()) return;
  const CpuSet& online = node.machine->online;
  if (const CpuSet offered = CpuSet::of(snapshot.pod_resources().allocatable_cpus()); !node.reserved) {
    node.reserved = offered.empty() ? reserved_cpus(*node.machine, node.config(), policy) : online - offered;
  }
  if (!assignments_known) return;
  const CpuSet free = (managed.empty() ? online : managed & online) - *node.reserved - node.held;
  node.pool = CpuPool{*node.machine, policy, *node.reserved, free};
}

}  // namespace

const v1::Cgroups::Child* PodState::cgroup_of(const PodContainer& container) const {
  if (cgroup == nullptr || container.id().empty()) return nullptr;
  for (const v1::Cgroups::Child& child : cgroup->children()) {
    if (child.id() == container.id()) return &child;
  }
  return nullptr;
}

NodeState::NodeState(const v1::Snapshot& source)
    : snapshot(source), minor(kubernetes_minor(source.node().status().node_info().kubelet_version())) {
  for (const v1::Pod& pod : snapshot.pods().items()) {
    if (is_finished(pod)) continue;
    pods.push_back({&pod, qualified_name(pod.metadata()), uid_on_node(pod), pod_requests(pod, minor)});
    requested.add(pods.back().requests);
  }
  std::ranges::sort(pods, {}, &PodState::name);
  requested.set(kPods, Quantity::from_value(static_cast<std::int64_t>(pods.size())));
  allocatable = node_allocatable(snapshot, notes);

  PodIndex by_uid;
  for (PodState& pod : pods) by_uid[pod.uid] = &pod;
  for (const v1::Cgroups::Pod& cgroup : snapshot.cgroups().pods()) {
    if (const auto pod = by_uid.find(cgroup.uid()); pod != by_uid.end()) pod->second->cgroup = &cgroup;
  }
  for (const v1::DiskUsage::Pod& usage : snapshot.usage().pods()) {
    if (const auto pod = by_uid.find(usage.uid()); pod != by_uid.end()) pod->second->usage = &usage;
  }
  if (!snapshot.topology().cpus().empty()) machine.emplace(snapshot.topology());
  join_cpus(*this, by_uid);
}

std::optional<Quantity> NodeState::spare(std::string_view resource) const {
  if (!allocatable.has(resource)) return std::nullopt;
  return allocatable[resource] - requested[resource];
}

double NodeState::horizon_seconds() const {
  return snapshot.horizon_seconds() > 0 ? snapshot.horizon_seconds() : kDefaultHorizonSeconds;
}

double NodeState::settle_seconds() const {
  constexpr double kMarginSeconds = 5;
  return parse_duration(config().cpu_manager_reconcile_period()).value_or(10) + kMarginSeconds;
}

}  // namespace headroom

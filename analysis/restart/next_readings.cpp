#include "analysis/restart/next_readings.h"

namespace headroom {
namespace {

void mark_source(v1::Snapshot& snapshot, Source source, v1::Source::State state) {
  for (v1::Source& record : *snapshot.mutable_sources()) {
    if (record.name() != kSourceNames[source]) continue;
    record.set_state(state);
    record.clear_detail();
  }
}

void forget_assignments(v1::Snapshot& snapshot, KeptCheckpoints kept) {
  if (!kept.memory) {
    snapshot.clear_memory_checkpoint();
    mark_source(snapshot, Source::kMemoryCheckpoint, v1::Source::ABSENT);
  }
  if (kept.cpus) return;
  snapshot.clear_checkpoint();
  mark_source(snapshot, Source::kCheckpoint, v1::Source::ABSENT);
  snapshot.clear_cgroups();
  if (!snapshot.has_pod_resources()) return;
  snapshot.mutable_pod_resources()->clear_assignments();
  snapshot.mutable_pod_resources()->clear_allocatable_cpus();
}

template <class Drop>
void drop_resources(StringMap& amounts, Drop drop) {
  for (auto entry = amounts.begin(); entry != amounts.end();)
    entry = drop(entry->first) ? amounts.erase(entry) : std::next(entry);
}

// Without the Node's own figures, they are worked out as the kubelet would.
Readings reconfigured(const NodeState& node, const KubeletChange& change) {
  Readings readings = readings_before_restart(node, change);
  v1::Snapshot& snapshot = readings.snapshot;
  *snapshot.mutable_kubelet()->mutable_config() = *change.config;
  snapshot.mutable_kubelet()->clear_config_after_restart();
  snapshot.mutable_kubelet()->clear_flags_hidden();
  mark_source(snapshot, Source::kKubelet, v1::Source::OK);
  if (!snapshot.has_node()) return readings;
  drop_resources(*snapshot.mutable_node()->mutable_status()->mutable_allocatable(),
                 [](const std::string& name) { return !is_extended(name); });
  snapshot.mutable_node()->mutable_status()->clear_conditions();
  return readings;
}

void write_cpu_checkpoint(const KubeletPolicy& policy, const CpuSet& reserved, const Readmission& readmission,
                          v1::CpuCheckpoint& file) {
  file.set_policy_name(kCpuPolicyNames[policy.admission.cpu]);
  if (policy.admission.cpu == CpuPolicy::kNone) return;
  file.set_default_cpus(
      (policy.admission.reserved_outside_pool ? readmission.free : readmission.free | reserved).str());
  for (const auto& [pod, admission, why] : readmission.outcomes) {
    for (const auto& [container, place] : admission.placement) {
      if (!admission.refusals.empty() || place.cpus.empty()) continue;
      v1::CpuCheckpoint::Entry& entry = *file.add_entries();
      entry.set_pod_uid(pod->uid);
      entry.set_container(container);
      entry.set_cpus(place.cpus.str());
    }
  }
}

// The limit of the pods' cgroup follows the reservation.
void move_pods_limit(std::int64_t bytes, v1::Snapshot& snapshot) {
  for (v1::Gauge& gauge : *snapshot.mutable_gauges()) {
    if (gauge.signal() != kSignalNames[Signal::kPodsMemoryBytes]) continue;
    gauge.set_capacity(std::max<std::int64_t>(gauge.capacity() + bytes, 0));
    gauge.set_available(std::max<std::int64_t>(gauge.available() + bytes, 0));
  }
}

}  // namespace

Readings readings_before_restart(const NodeState& node, const KubeletChange& change) {
  Readings readings;
  readings.pods = node.listed_pods();
  v1::Snapshot& snapshot = readings.snapshot = node.readings();
  v1::Kubelet& kubelet = *snapshot.mutable_kubelet();
  *kubelet.mutable_config_after_restart() = change.config.value_or({});
  kubelet.set_error_after_restart(change.config ? "" : change.config.error().message);
  if (change.reboots) forget_assignments(snapshot, {false, false});
  if (!change.topology) return readings;
  *snapshot.mutable_topology() = *change.topology;
  if (snapshot.has_node())
    drop_resources(*snapshot.mutable_node()->mutable_status()->mutable_capacity(),
                   [](const std::string& name) { return name == kCpu || is_hugepages(name); });
  return readings;
}

Readings readings_of_empty_node(const NodeState& node, const KubeletChange& change) {
  Readings readings = reconfigured(node, change);
  v1::Snapshot& snapshot = readings.snapshot;
  readings.set_pods({});
  mark_source(snapshot, Source::kPodList, v1::Source::OK);
  forget_assignments(snapshot, {false, false});
  snapshot.clear_history();
  if (snapshot.has_device_checkpoint()) snapshot.mutable_device_checkpoint()->clear_held();
  if (!snapshot.has_node()) return readings;
  // The agent keeps no tolerations, and no configuration bears on taints.
  snapshot.mutable_node()->mutable_spec()->clear_taints();
  return readings;
}

Readings readings_after_restart(const NodeState& node, const KubeletChange& change, KeptCheckpoints kept,
                                const Readmission& readmission) {
  Readings readings = reconfigured(node, change);
  v1::Snapshot& snapshot = readings.snapshot;
  forget_assignments(snapshot, kept);
  for (const auto& [pod, admission, why] : readmission.outcomes) {
    if (admission.refusals.empty()) continue;
    v1::Pod failed = *pod->object;
    failed.mutable_status()->set_phase("Failed");
    *std::ranges::find(readings.pods, pod->uid, &ListedPod::uid) = std::make_shared<const ListedPod>(std::move(failed));
  }
  const NodeState next(readings);
  const KubeletPolicy& policy = next.policy.value();
  if (!kept.cpus && next.machine.get() != nullptr)
    write_cpu_checkpoint(policy, next.reserved.value(), readmission, *snapshot.mutable_checkpoint());
  if (const KubeletPolicy* before = node.policy.get())
    move_pods_limit((before->reserved[kMemory] - policy.reserved[kMemory]).value(), snapshot);
  return readings;
}

}  // namespace headroom

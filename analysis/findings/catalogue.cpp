#include "analysis/findings/catalogue.h"

namespace headroom {

// Each is defined in a file of this folder, which a unity build may have read already.
// NOLINTBEGIN(readability-redundant-declaration)
Rule phantom_cpu_request, leaked_init_cpus, stranded_siblings, cpuset_drift, exclusive_cpu_on_reserved,
    inherited_affinity, kubelet_restart_unsafe, overhead_mismatch, unwatched_filesystem, no_disk_threshold,
    hidden_disk_usage, storage_limit_forecast, disk_pressure_forecast, admission_runaway, memory_pressure_forecast,
    pid_pressure_forecast, memory_limit_forecast, logs_outrun_rotation, reservation_too_small, no_memory_threshold,
    oom_killed, reserved_cpus_saturated, overhead_charged_twice, volume_full_forecast, exclusive_cpus_disturbed,
    kubelet_down, node_condition, unknown_kubelet_setting;
// NOLINTEND(readability-redundant-declaration)

std::span<const ConditionKind> condition_kinds() {
  static constexpr std::array<ConditionKind, 3> kKinds{{
      {"CpuRequestsMisaccounted", "RequestsAccounted", "Every CPU request is charged where its pod runs.",
       "PlacementUnknown"},
      {"DiskPressureForecast", "NoPressureForecast", "No disk threshold is forecast to be met within {}.",
       "FilesystemsUnknown"},
      {"MemoryPressureForecast", "NoPressureForecast", "No memory threshold is forecast to be met within {}.",
       "MemoryUnknown"},
  }};
  return kKinds;
}

std::span<const FindingKind> finding_kinds() {
  using enum Source;
  constexpr auto kInfo = v1::Finding::INFO;
  constexpr auto kWarning = v1::Finding::WARNING;
  constexpr auto kCritical = v1::Finding::CRITICAL;
  constexpr std::nullopt_t kReconcile = std::nullopt;
  const ConditionKind* cpus = condition_kinds().data();
  const ConditionKind* disk = cpus + 1;
  const ConditionKind* memory = cpus + 2;
  static const std::vector<FindingKind> kKinds{
      {kPhantomCpuRequest, phantom_cpu_request, kWarning, kReconcile, {kTopology, kKubelet, kPodList, kCgroups}, cpus},
      {kLeakedInitCpus, leaked_init_cpus, kWarning, kReconcile, {kKubelet, kPodList, kCheckpoint}, cpus},
      {kStrandedSiblings, stranded_siblings, kInfo, 0s, {kTopology, kKubelet}},
      {"CpusetDrift", cpuset_drift, kWarning, kReconcile, {kKubelet, kPodList, kCheckpoint, kCgroups}},
      {"ExclusiveCpuOnReserved", exclusive_cpu_on_reserved, kCritical, kReconcile, {kKubelet, kPodList, kCheckpoint}},
      {"InheritedAffinity", inherited_affinity, kWarning, kReconcile, {kPodList, kCgroups}},
      {"KubeletRestartUnsafe",
       kubelet_restart_unsafe,
       kCritical,
       kReconcile,
       {kTopology, kKubelet, kCheckpoint, kMemoryCheckpoint}},
      {"AdmissionRunaway", admission_runaway, kWarning, 0s, {kPodList}},
      {"OverheadMismatch", overhead_mismatch, kWarning, 60s, {kPodList, kCgroups}},
      {"UnwatchedFilesystem", unwatched_filesystem, kWarning, 0s, {kFilesystems}},
      {"NoDiskThreshold", no_disk_threshold, kWarning, 0s, {kKubelet, kFilesystems}},
      // Programs unlink their temporary files at once, and hold them for a moment.
      {"HiddenDiskUsage", hidden_disk_usage, kWarning, 15s, {kFilesystems, kUsage}},
      {"DiskPressureForecast", disk_pressure_forecast, kWarning, 0s, {kKubelet, kFilesystems}, disk},
      {"StorageLimitForecast", storage_limit_forecast, kWarning, 0s, {kKubelet, kPodList, kUsage}},
      {"LogsOutrunRotation", logs_outrun_rotation, kWarning, 60s, {kKubelet, kPodList, kUsage}},
      {"MemoryPressureForecast", memory_pressure_forecast, kWarning, 0s, {kKubelet, kGauges}, memory},
      {"MemoryLimitForecast", memory_limit_forecast, kWarning, 15s, {kPodList, kCgroups}},
      {"OverheadChargedTwice", overhead_charged_twice, kInfo, 0s, {kPodList}},
      {"ReservationTooSmall", reservation_too_small, kWarning, 0s, {kKubelet, kPodList, kGauges}},
      {"NoMemoryThreshold", no_memory_threshold, kWarning, 0s, {kKubelet}},
      {"OomKilled", oom_killed, kWarning, 0s, {kCgroups, kAgent}},
      {"ReservedCpusSaturated", reserved_cpus_saturated, kWarning, 3min, {kKubelet, kGauges, kAgent}},
      {"ExclusiveCpusDisturbed", exclusive_cpus_disturbed, kWarning, 30s, {kCheckpoint, kCgroups, kGauges, kAgent}},
      {"VolumeFullForecast", volume_full_forecast, kWarning, 0s, {kPodList, kVolumes}},
      {"KubeletDown", kubelet_down, kCritical, 60s, {}},
      {"PidPressureForecast", pid_pressure_forecast, kWarning, 0s, {kKubelet, kGauges}},
      // A kubelet that starts is not ready for a moment.
      {"NodeCondition", node_condition, kWarning, 15s, {kNode}},
      {"UnknownKubeletSetting", unknown_kubelet_setting, kWarning, 0s, {kKubelet}},
  };
  return kKinds;
}

std::string_view general_fix(std::string_view id) {
  constexpr auto kFixes = std::to_array<std::pair<std::string_view, std::string_view>>({
      {kPhantomCpuRequest, "Take the CPU request off the pod, or let workload partitioning rewrite it."},
      {kLeakedInitCpus, "Give the init container no more CPUs than the pod's other containers, and recreate the pod."},
      {kStrandedSiblings, "Reserve whole cores in reservedSystemCPUs."},
      {"CpusetDrift", "Find what rewrites the container's cpuset, and recreate the pod."},
      {"ExclusiveCpuOnReserved", "Recreate the pod, so that it gets CPUs outside the reservation."},
      {"InheritedAffinity", "Lift the CPU affinity that the container inherits from its runtime."},
      {"KubeletRestartUnsafe", "Do not restart the kubelet until its configuration and its checkpoints agree."},
      {"AdmissionRunaway", "Cordon the node, or keep the workload from it."},
      {"OverheadMismatch", "Set the RuntimeClass's overhead to what was measured."},
      {"UnwatchedFilesystem", "Move the directory onto a filesystem that the kubelet watches, or monitor it apart."},
      {"NoDiskThreshold", "Name nodefs.available and imagefs.available in evictionHard."},
      {"HiddenDiskUsage", "Restart the process that holds the deleted files."},
      {"DiskPressureForecast", "Stop or move what is filling the disk, and give it an ephemeral-storage limit."},
      {"StorageLimitForecast", "Raise the pod's storage limit, or have it write less."},
      {"LogsOutrunRotation", "Have the container log less, or rotate logs more often."},
      {"MemoryPressureForecast", "Stop or move what is using up the memory, and give it a memory limit."},
      {"MemoryLimitForecast", "Raise the pod's memory limit, or stop what is growing."},
      {"OverheadChargedTwice", "Leave room on the node for the second overhead."},
      {"ReservationTooSmall", "Raise the memory in systemReserved to what the host uses."},
      {"NoMemoryThreshold", "Set memory.available in evictionHard, and reserve memory for the host."},
      {"OomKilled", "Raise the limit that was met, or stop what took the memory."},
      {"ReservedCpusSaturated", "Reserve more CPUs, or move work off the reserved ones."},
      {"ExclusiveCpusDisturbed", "Confine the unit, pod or interrupt that takes the CPUs."},
      {"VolumeFullForecast", "Grow the volume, or delete data in it."},
      {"KubeletDown", "Read why it stopped with journalctl -u kubelet, and start it."},
      {"PidPressureForecast", "Stop what is using up the PIDs, and set podPidsLimit."},
      {"NodeCondition", "See the Node's conditions, and its kubelet's log."},
      {"UnknownKubeletSetting", "Correct the key in the kubelet's configuration."},
  });
  const auto* found = std::ranges::find(kFixes, id, &std::pair<std::string_view, std::string_view>::first);
  return found == kFixes.end() ? "" : found->second;
}

}  // namespace headroom

#include "analysis/restart/checks.h"

#include "analysis/allocatable.h"
#include "base/text.h"
#include "model/releases.h"

namespace headroom {
namespace {

constexpr const char* kResetCpuCheckpoint =
    "Drain the node, stop the kubelet, remove cpu_manager_state from its root directory and start it.";

void check_static_policy(const NodeState& node, const CpuCheckpoint& checkpoint, const KubeletPolicy& next,
                         std::vector<StartFault>& faults) {
  const CpuSet& shared = checkpoint.shared;
  if (shared.empty() && checkpoint.entries.empty()) return;  // it is simply initialised
  CpuSet assigned;
  for (const CpuCheckpoint::Entry& entry : checkpoint.entries) assigned |= entry.cpus;
  const auto fault_if_any = [&](const char* cause, const CpuSet& cpus, std::string_view kind, std::string_view what) {
    if (!cpus.empty())
      faults.push_back({cause, fmt::format("{} CPUs {} {}", kind, cpus.str(), what), kResetCpuCheckpoint});
  };
  fault_if_any("CpuCheckpointDamaged", assigned & shared, "assigned", "are in the shared pool too");

  const auto* machine = node.machine.get();
  const bool unchanged = !node.readings().kubelet().has_config_after_restart() && node.reserved.get() != nullptr;
  const CpuSet reserved = unchanged            ? node.reserved.value()
                          : machine != nullptr ? reserved_cpus(**machine, next)
                                               : next.reserved_cpus;
  if (next.admission.reserved_outside_pool) {
    fault_if_any("ReservedCpusChanged", reserved & shared, "strictly reserved", "are in the shared pool");
    if (!next.partitioned)
      fault_if_any("ReservedCpusChanged", reserved & assigned, "strictly reserved", "are assigned");
  } else {
    fault_if_any("ReservedCpusChanged", reserved - shared, "reserved", "are not in the shared pool");
  }
  if (machine != nullptr) {
    fault_if_any("OnlineCpusChanged", (*machine)->online - shared - assigned - reserved, "online",
                 "are missing from the checkpoint");
    fault_if_any("OnlineCpusChanged", (shared | assigned | reserved) - (*machine)->online, "the",
                 "are no longer online");
  }
  // OpenShift's kubelet expects unpartitioned reserved CPUs in the checkpoint, although it left them out itself.
  const bool openshift = is_openshift(node.readings().node());
  if (openshift && next.admission.reserved_outside_pool && !next.partitioned && !reserved.empty()) {
    faults.push_back(
        {"StrictReservationOnOpenShift",
         "OpenShift's kubelet refuses its own checkpoint under strict-cpu-reservation, unless the node has "
         "workload partitioning",
         "Take strict-cpu-reservation out of cpuManagerPolicyOptions. Until then, drain the node and "
         "remove cpu_manager_state before each restart."});
  }
  if (!shared.empty()) return;
  faults.push_back({"EmptySharedPool", "the shared pool is empty, because exclusive containers took its last CPU",
                    "Do not restart the kubelet until a pod with exclusive CPUs has left; afterwards keep one core "
                    "shared. If it is already down, remove cpu_manager_state and start it."});
}

}  // namespace

void check_cpu_checkpoint(const NodeState& node, const KubeletPolicy* next, std::vector<StartFault>& faults) {
  if (!node.readings().has_checkpoint()) return;
  const v1::CpuCheckpoint& file = node.readings().checkpoint();
  if (const Gap* gap = node.checkpoint.gap()) {
    return faults.push_back(
        {"CpuCheckpointDamaged", "the checkpoint cannot be parsed: " + gap->detail, kResetCpuCheckpoint});
  }
  if (file.has_checksum_matches() && !file.checksum_matches()) {
    faults.push_back({"CpuCheckpointDamaged", "the checkpoint's checksum is wrong", kResetCpuCheckpoint});
  }
  if (next == nullptr) return;
  if (file.version_3() && !next->admission.pod_level_managers && node.minor < since::kCheckpointVersion3) {
    faults.push_back({"CpuPolicyChanged", "the checkpoint needs the gate PodLevelResourceManagers, which is off",
                      kResetCpuCheckpoint});
  }
  if (const std::string configured = kCpuPolicyNames[next->admission.cpu]; file.policy_name() != configured) {
    faults.push_back({"CpuPolicyChanged",
                      fmt::format("the checkpoint is for the policy {}, but {} is configured",
                                  in_quotes(file.policy_name()), in_quotes(configured)),
                      kResetCpuCheckpoint});
  } else if (next->admission.cpu == CpuPolicy::kStatic) {
    check_static_policy(node, node.checkpoint.value(), *next, faults);
  }
}

}  // namespace headroom

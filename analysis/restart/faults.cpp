#include "analysis/restart/checks.h"

namespace headroom {

std::vector<StartFault> start_faults(const NodeState& node) {
  const v1::Kubelet& kubelet = node.readings().kubelet();
  const v1::KubeletConfiguration& config =
      kubelet.has_config_after_restart() ? kubelet.config_after_restart() : kubelet.config();
  const auto next = KubeletPolicy::parse(config, kubelet.workload_partitioning());
  std::vector<StartFault> faults;
  const KubeletPolicy* policy =
      (node.policy.get() != nullptr || !kubelet.edited_path().empty()) && next ? &*next : nullptr;
  if (!kubelet.error_after_restart().empty()) {
    faults.push_back({"InvalidConfiguration", "its configuration cannot be loaded: " + kubelet.error_after_restart(),
                      "Correct that file before the kubelet restarts."});
  }
  if (policy != nullptr) check_configuration(node, config, *policy, faults);
  // The checkpoints are judged by the configuration, so one that is refused says nothing of them.
  if (!faults.empty()) policy = nullptr;
  for (const auto& [check, file] :
       {std::pair(&check_cpu_checkpoint, kCpuCheckpointFile), {&check_memory_checkpoint, kMemoryCheckpointFile}}) {
    std::size_t first = faults.size();
    check(node, policy, faults);
    for (; first < faults.size(); ++first) faults[first].checkpoint = file;
  }
  return faults;
}

}  // namespace headroom

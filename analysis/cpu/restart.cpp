#include "analysis/cpu/restart.h"

#include "analysis/allocatable.h"
#include "base/text.h"

namespace headroom {
namespace {

constexpr std::string_view kEmptyPool = "the shared pool is empty, because exclusive containers took its last CPU";

std::vector<std::string> static_policy_faults(const NodeState& node, const v1::KubeletConfiguration& config) {
  const v1::CpuCheckpoint& checkpoint = node.snapshot.checkpoint();
  const CpuSet shared = CpuSet::of(checkpoint.default_cpus());
  if (shared.empty() && checkpoint.entries().empty()) return {};  // it is simply initialised
  CpuSet assigned;
  for (const v1::CpuCheckpoint::Entry& entry : checkpoint.entries()) assigned |= CpuSet::of(entry.cpus());
  std::vector<std::string> faults;
  const auto fault_if_any = [&](const CpuSet& cpus, std::string_view kind, std::string_view what) {
    if (!cpus.empty()) faults.push_back(fmt::format("{} CPUs {} {}", kind, cpus.str(), what));
  };
  if (shared.empty()) faults.emplace_back(kEmptyPool);
  fault_if_any(assigned & shared, "assigned", "are in the shared pool too");

  const CpuPolicy policy(config, node.snapshot.kubelet().workload_partitioning());
  const bool unchanged = !node.snapshot.kubelet().has_config_after_restart();
  const CpuSet reserved = unchanged && node.reserved ? *node.reserved
                          : node.machine             ? reserved_cpus(*node.machine, config, policy)
                                                     : CpuSet::of(config.reserved_system_cpus());
  if (policy.reserved_outside_pool) fault_if_any(reserved & shared, "strictly reserved", "are in the shared pool");
  if (!policy.reserved_outside_pool) fault_if_any(reserved - shared, "reserved", "are not in the shared pool");
  if (node.machine) {
    fault_if_any(node.machine->online - shared - assigned - reserved, "online", "are missing from the checkpoint");
    fault_if_any((shared | assigned | reserved) - node.machine->online, "the", "are no longer online");
  }
  return faults;
}

std::vector<std::string> checkpoint_faults(const NodeState& node) {
  const v1::CpuCheckpoint& checkpoint = node.snapshot.checkpoint();
  if (!checkpoint.damage().empty()) return {"the checkpoint cannot be parsed: " + checkpoint.damage()};
  std::vector<std::string> faults;
  if (checkpoint.has_checksum_matches() && !checkpoint.checksum_matches()) {
    faults.emplace_back("the checkpoint's checksum is wrong");
  }
  if (!node.snapshot.has_kubelet()) return faults;
  const v1::Kubelet& kubelet = node.snapshot.kubelet();
  const auto& config = kubelet.has_config_after_restart() ? kubelet.config_after_restart() : kubelet.config();
  if (checkpoint.policy_name() != config.cpu_manager_policy()) {
    faults.push_back(fmt::format("the checkpoint is for the policy {}, but {} is configured",
                                 in_quotes(checkpoint.policy_name()), in_quotes(config.cpu_manager_policy())));
  } else if (config.cpu_manager_policy() == "static") {
    for (std::string& fault : static_policy_faults(node, config)) faults.push_back(std::move(fault));
  }
  return faults;
}

}  // namespace

void check_restart(Context& context) {
  if (!context.node.snapshot.has_checkpoint()) return;
  const std::vector<std::string> faults = checkpoint_faults(context.node);
  if (faults.empty()) return;
  const bool only_empty = faults.size() == 1 && faults[0] == kEmptyPool;
  context.raise(
      {.id = finding::kKubeletRestartUnsafe,
       .severity = v1::Finding::CRITICAL,
       .message = fmt::format("The kubelet would refuse to start again: {}.", join(faults, "; ")),
       .evidence = faults,
       .fix = only_empty ? "Do not restart the kubelet until a pod with exclusive CPUs has left; afterwards keep one "
                           "core shared. If it is already down, remove cpu_manager_state and start it."
                         : "Undo the change of policy, reservation or online CPUs. Or drain the node, stop the "
                           "kubelet, remove cpu_manager_state from its root directory and start it."},
      context.node.settle_seconds());
}

}  // namespace headroom

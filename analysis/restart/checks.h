// The parts of a kubelet's start. Internal to this folder.
#pragma once

#include "analysis/restart/faults.h"

namespace headroom {

void check_configuration(const NodeState& node, const v1::KubeletConfiguration& config, const KubeletPolicy& next,
                         std::vector<StartFault>& faults);
// `next` is null where the configuration is unknown.
void check_cpu_checkpoint(const NodeState& node, const KubeletPolicy* next, std::vector<StartFault>& faults);
void check_memory_checkpoint(const NodeState& node, const KubeletPolicy* next, std::vector<StartFault>& faults);

}  // namespace headroom

// What the Memory Manager and the Device Manager have left, from their files and PodResources.
#pragma once

#include "analysis/node_state.h"

namespace headroom {

// The tables of a kubelet that starts afresh with this policy.
Known<MemoryPool> fresh_memory_pool(const NodeState& node, const KubeletPolicy& policy);
// Both free the entries of pods that are gone, as the kubelet does before it admits another.
Known<MemoryPool> memory_pool(const NodeState& node);
Known<DevicePool> device_pool(const NodeState& node);

}  // namespace headroom

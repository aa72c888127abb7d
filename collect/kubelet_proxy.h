// What a kubelet itself tells a user who may get nodes/proxy: its settings, and its summary of what is used.
#pragma once

#include <atomic>

#include "headroom/v1/snapshot.pb.h"
#include "kube/api.h"

namespace headroom {

// The snapshot has the Node and its pods. `refused` is set by a refusal, after which no kubelet is asked again.
void ask_kubelet(Api& api, std::atomic<bool>& refused, v1::Snapshot& snapshot);

}  // namespace headroom

// The kubelet's PodResources API.
#pragma once

#include "headroom/v1/snapshot.pb.h"
#include "rpc/unary.h"

namespace headroom {

Result<v1::PodResources> read_pod_resources(UnaryClient& client);

}  // namespace headroom

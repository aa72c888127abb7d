// The kubelet's PodResources API.
#pragma once

#include "base/rpc/unary.h"
#include "headroom/v1/snapshot.pb.h"

namespace headroom {

Result<v1::PodResources> read_pod_resources(UnaryClient& client);
// The reply of GetAllocatableResources, as JSON.
Result<v1::PodResources> parse_allocatable_resources(std::string_view text);

}  // namespace headroom

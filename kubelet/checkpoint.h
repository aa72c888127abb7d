// The CPU Manager's state file. Pure.
#pragma once

#include <string_view>

#include "headroom/v1/snapshot.pb.h"

namespace headroom {

// A file that the kubelet could not parse is a fact about the node, so it comes back as `damage`.
v1::CpuCheckpoint parse_checkpoint(std::string_view text);

}  // namespace headroom

// Which rows of `df` are the kubelet's and the runtime's filesystems. Pure.
#pragma once

#include "base/result.h"
#include "headroom/v1/snapshot.pb.h"

namespace headroom {

// Adds the filesystems and their source. The Snapshot's Node, pods and configuration tell where to look.
Status add_df(std::string_view text, v1::Snapshot& snapshot);

}  // namespace headroom

// A node's pods, from a list that someone saved. Pure.
#pragma once

#include "base/result.h"
#include "headroom/v1/snapshot.pb.h"

namespace headroom {

// Keeps those of the Snapshot's node, or names the node if it has no name yet.
Status add_pod_list(std::string_view text, v1::Snapshot& snapshot);

// Fails where the checkpoint or the cgroups show a pod that the list lacks, as when it is of one namespace.
Status check_pod_list(const v1::Snapshot& snapshot);

}  // namespace headroom

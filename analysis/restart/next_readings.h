// What the readers would find around a restart of the kubelet. Internal to this folder.
#pragma once

#include "analysis/restart/preview.h"
#include "analysis/restart/readmission.h"

namespace headroom {

// The change waits on disk.
Readings readings_before_restart(const NodeState& node, const KubeletChange& change);
// The next two functions need a configuration that the kubelet can load.
Readings readings_of_empty_node(const NodeState& node, const KubeletChange& change);
Readings readings_after_restart(const NodeState& node, const KubeletChange& change, KeptCheckpoints kept,
                                const Readmission& readmission);

}  // namespace headroom

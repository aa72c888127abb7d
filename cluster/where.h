// Which nodes would take this pod? Pure.
#pragma once

#include "cluster/fixes/placement.h"

namespace headroom {

inline constexpr int kMostReplicas = 1000;

struct NodeGroup {
  Reason reason;  // of its first node
  v1::Where::Group group;
};

struct Places {
  v1::Where where;
  std::vector<NodeGroup> groups;  // as in `where`
};

// Among the nodes that `targets` selects. `caveats` are the question's own.
Places find_places(const ClusterView& view, const UnplacedPod& pod, const v1::LabelSelector& targets = {},
                   Caveats caveats = {});
// The verdict is that of the best node. This one also asks that all the replicas fit.
Verdict verdict_on_replicas(const v1::Where& where);

}  // namespace headroom

// Which nodes would take this pod? Pure.
#pragma once

#include "cluster/scheduler/candidate.h"
#include "cluster/view.h"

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

// Among the nodes that `targets` selects.
Places find_places(const ClusterView& view, const Pod& pod, Origin origin, std::optional<std::int64_t> writes_bytes,
                   const v1::LabelSelector& targets);

}  // namespace headroom

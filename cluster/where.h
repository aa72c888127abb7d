// Which nodes would take this pod? Pure.
#pragma once

#include "cluster/view.h"

namespace headroom {

inline constexpr int kMostReplicas = 1000;

// Among the nodes that `targets` selects. A pod that is `stored` is past its namespace's defaults and limits.
v1::Where find_places(const ClusterView& view, const Pod& pod, bool stored, std::optional<std::int64_t> writes_bytes,
                      const v1::LabelSelector& targets);

}  // namespace headroom

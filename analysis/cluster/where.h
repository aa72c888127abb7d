// Which nodes would take this pod? Pure.
#pragma once

#include "analysis/cluster/view.h"

namespace headroom {

inline constexpr int kMostReplicas = 1000;

// For a new pod like `pod`, among the nodes that `targets` selects.
v1::Where find_places(const ClusterView& view, const v1::Pod& pod, std::optional<std::int64_t> writes_bytes,
                      const v1::LabelSelector& targets);

}  // namespace headroom

// kube-scheduler's filters.
#pragma once

#include "cluster/scheduler/candidate.h"
#include "cluster/view.h"

namespace headroom {

// Those that look at the node alone. Nothing if it passes them.
std::optional<reason::Filtered> filter_node(const Candidate& candidate, const NodeWithReport& host,
                                            const ClusterView& view);

// The same for all pods that those filters cannot tell apart.
std::string filter_key(const Candidate& candidate);

}  // namespace headroom

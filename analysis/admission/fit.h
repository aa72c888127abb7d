// Will this pod fit? The kubelet's admission, replayed in its order.
#pragma once

#include "analysis/node_state.h"
#include "headroom/v1/fit.pb.h"
#include "headroom/v1/report.pb.h"

namespace headroom {

// `pod` is defaulted; `report` is the node's own.
v1::Fit check_fit(const NodeState& node, const v1::Report& report, v1::Pod pod,
                  std::optional<std::int64_t> writes_bytes);

}  // namespace headroom

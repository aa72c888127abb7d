// What a restart of the kubelet with another configuration would do. Pure.
#pragma once

#include "analysis/node_state.h"
#include "headroom/v1/report.pb.h"
#include "model/verdict.h"

namespace headroom {

struct KubeletChange {
  Result<v1::KubeletConfiguration> config;  // in effect afterwards, or why the kubelet cannot load it
  std::optional<v1::Topology> topology;     // under a PerformanceProfile
  bool reboots = false;                     // the checkpoints are removed on the way
  Caveats caveats;
};

v1::NodePreview::Verdict preview_verdict(Verdict verdict);

// `report` is that of `node`.
v1::NodePreview preview_restart(const NodeState& node, const v1::Report& report, const KubeletChange& change);

}  // namespace headroom

// Why is this pod Pending, or why was it rejected or evicted? Pure.
#pragma once

#include "cluster/view.h"

namespace headroom {

// A pod, with the texts that are kept of no other.
struct PodToExplain {
  v1::Pod pod;
  std::string kubelet_message;
  std::string scheduler_message;
  std::string waiting;  // the reason of a container that does
};

v1::PodExplanation::State state_of(const PodToExplain& subject);

// `view` has all nodes for a pod that has none, and otherwise at least the pod's own. `incidents` are that node's.
v1::PodExplanation explain_pod(const PodToExplain& subject, const ClusterView& view,
                               const std::vector<v1::Incident>& incidents);

}  // namespace headroom

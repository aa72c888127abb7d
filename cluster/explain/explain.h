// Why does this pod, or this workload, not run as it should? Pure.
#pragma once

#include "cluster/view.h"
#include "model/subjects.h"

namespace headroom {

// What is known of a pod's node beyond its object.
struct NodeEvidence {
  v1::Report report;             // or as much of it as the annotation holds
  std::optional<Error> unheard;  // why it is not the agent's whole report
  Result<std::vector<Instant>> system_ooms = std::vector<Instant>();
};

// By the node's name.
using Evidence = std::map<std::string, NodeEvidence>;

v1::PodExplanation::State state_of(const PodToExplain& subject);
// The pod is being deleted, and its grace period ended a while ago.
bool is_stuck_terminating(const v1::Pod& pod, std::optional<Instant> now);
// The subject runs, has done its work or has none, and there is nothing to say.
bool is_well(const v1::PodExplanation& answer);

// `view` has all nodes for a pod that has none, and otherwise at least the pod's own.
v1::PodExplanation explain_pod(const PodToExplain& subject, const ClusterView& view, const Evidence& evidence);

int missing_pods(const WorkloadToExplain& workload);
// The few that are looked into, the worst first.
std::vector<const PodToExplain*> worst_pods(const WorkloadToExplain& workload, std::optional<Instant> now);
v1::PodExplanation explain_workload(const WorkloadToExplain& workload, const ClusterView& view,
                                    const Evidence& evidence);

}  // namespace headroom

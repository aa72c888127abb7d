// kube-scheduler's filters.
#pragma once

#include "cluster/scheduler/candidate.h"
#include "cluster/scheduler/neighbours.h"
#include "cluster/view.h"

namespace headroom {

struct Objection {
  std::string code;
  std::string text;  // follows a count of nodes
  const char* fix = "";
  // What the node is, what it holds, or what runs around it.
  enum class Ground { kNode, kRoom, kNeighbours } ground = Ground::kNode;
};

// Nothing if the scheduler may bind the pod to that node.
std::optional<Objection> filter_node(const Candidate& candidate, const NodeWithReport& host,
                                     const Neighbourhood& neighbours);

}  // namespace headroom

// Will draining this node finish? Pure.
#pragma once

#include <map>
#include <string>

#include "base/result.h"
#include "headroom/internal/v1/cluster.pb.h"
#include "headroom/v1/fleet.pb.h"
#include "model/node_capacity.h"

namespace headroom {

struct DrainQuery {
  std::string node;
  v1::LabelSelector pods;     // which of its pods to evict
  v1::LabelSelector targets;  // which nodes may take them
  std::map<std::string, NodeCapacity> capacities;
  // What the agents published, by node. Only the fresh reports.
  std::map<std::string, v1::NodeSummary> reports;
};

// Fails only if the nodes were read and that one is not among them.
Result<v1::Drain> check_drain(const internal::v1::Cluster& cluster, const DrainQuery& query);

}  // namespace headroom

// A cluster, with what its agents published.
#pragma once

#include "headroom/v1/fleet.pb.h"
#include "model/cluster.h"

namespace headroom {

struct Host {
  // Of its CPU and memory, from 0 to 2. The scheduler prefers the most.
  double free_share() const;

  const Site* site = nullptr;
  NodeCapacity capacity;
  std::shared_ptr<const v1::NodeSummary> report;  // null unless it is fresh
};

struct ClusterView {
  // Charges each host its pods.
  ClusterView(const Cluster& objects, std::vector<Host> all);

  // Null if the Node was not read.
  const Host* find(const Site* site) const;

  const Cluster& cluster;
  std::vector<Host> hosts;  // the emptiest first

 private:
  std::unordered_map<const Site*, std::size_t> index_;
};

}  // namespace headroom

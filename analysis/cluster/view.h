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
  // What the disks of that launcher can grow to, if its node's report tells.
  std::optional<std::int64_t> vm_disk_bytes(const Site* site, const std::string& launcher) const;
  // The same for the source of a migration's target. Nothing for any other pod.
  std::optional<std::int64_t> source_disk_bytes(const v1::Pod& target) const;

  const Cluster& cluster;
  std::vector<Host> hosts;  // the emptiest first

 private:
  std::unordered_map<const Site*, std::size_t> index_;
};

}  // namespace headroom

// A cluster, with what its agents published.
#pragma once

#include "headroom/v1/fleet.pb.h"
#include "model/cluster.h"

namespace headroom {

struct NodeWithReport {
  // Works `free_share` out anew.
  void weigh();

  const ClusterNode* cluster_node = nullptr;
  NodeCapacity capacity;
  std::shared_ptr<const v1::NodeSummary> report;  // null unless it is fresh
  std::vector<Attachment> attachments;            // only where it has a limit
  double free_share = 0;                          // of its CPU and memory, from 0 to 2; the scheduler prefers the most
  bool kubelet_known = false;                     // from a report, or from a bundle's files
  std::optional<Gap> missing_pods;                // it may hold more than those that were listed
};

struct ClusterView {
  // Each node has the capacity that its agent published, less the bound pods that the report does not count. A node in
  // `assessed` has that capacity instead, which counts its pods.
  explicit ClusterView(const Cluster& objects, const std::map<std::string, NodeCapacity>& assessed = {});

  // Null if the Node was not read.
  const NodeWithReport* find(const ClusterNode* cluster_node) const;
  // What the disks of that launcher can grow to, if its node's report tells.
  std::optional<std::int64_t> vm_disk_bytes(const ClusterNode* cluster_node, const std::string& launcher) const;
  // The same for the source of a migration's target. Nothing for any other pod.
  std::optional<std::int64_t> source_disk_bytes(const v1::Pod& target) const;

  const Cluster& cluster;
  std::vector<NodeWithReport> hosts;  // the emptiest first
  bool declares_features = false;     // the scheduler is new enough to check them

 private:
  std::unordered_map<const ClusterNode*, std::size_t> index_;
};

}  // namespace headroom

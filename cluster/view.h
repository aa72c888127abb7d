// A cluster, with what its agents published.
#pragma once

#include "analysis/admission/reasons.h"
#include "headroom/v1/fleet.pb.h"
#include "model/cluster.h"

namespace headroom {

struct NodeWithReport {
  const std::string& name() const { return cluster_node->name; }
  // As it is in a simulation, which may have edited it.
  const Node& parsed() const { return capacity.node.value(); }
  const v1::Node& object() const { return *parsed().object; }
  // How many volumes of that CSI driver are attached, or are to be.
  std::int64_t volumes_of(const std::string& driver) const;
  // Counts one more use of each, or with -1 one fewer.
  void attach(const std::vector<Attachment>& volumes, int uses);
  // Works `free_share` out anew.
  void weigh();

  const ClusterNode* cluster_node = nullptr;
  NodeCapacity capacity;
  std::shared_ptr<const v1::NodeSummary> report;  // null unless it is fresh
  std::map<Attachment, int> attachments;          // with their uses; only where the node has a limit
  double free_share = 0;                          // of its CPU and memory, from 0 to 2; the scheduler prefers the most
  bool kubelet_known = false;                     // from a report, or from a bundle's files
  std::vector<Reason> doubts;                     // whichever pod would come
};

// The volume behind a claim of a pod that has a node. Nothing if that is not known.
std::optional<Attachment> attachment_of(const Cluster& cluster, std::string_view ns, const std::string& claim);

// For an answer that places pods on these nodes, of which only the API's objects are known.
Caveat without_agents(const std::vector<std::string>& nodes);

struct ClusterView {
  // Each node has the capacity that its agent published, less the bound pods that the report does not count. A node in
  // `assessed` has that capacity instead, which counts its pods.
  explicit ClusterView(const Cluster& objects, const std::map<std::string, NodeCapacity>& assessed = {});

  // Null if the Node was not read.
  const NodeWithReport* find(const ClusterNode* cluster_node) const;
  // What the disks of that launcher can grow to, if its node's report tells.
  std::optional<std::int64_t> vm_disk_bytes(const ClusterNode* cluster_node, const std::string& launcher) const;
  // What the source of a migration's target can hold on disk. Nothing for any other pod.
  std::optional<std::int64_t> source_disk_bytes(const v1::Pod& target) const;

  const Cluster& cluster;
  std::vector<NodeWithReport> nodes;  // the emptiest first

 private:
  std::unordered_map<const ClusterNode*, std::size_t> index_;
};

}  // namespace headroom

// A support bundle of any tool's: every Kubernetes object in its files, and what it holds of each node.
#pragma once

#include "bundle/files.h"
#include "bundle/node_files.h"
#include "kube/cluster_objects.h"
#include "model/cluster.h"

namespace headroom {

class Bundle {
 public:
  // A directory or an archive, in which a file that cannot be read is only noted. A single file of objects is read too,
  // and is a bundle if `kubectl cluster-info dump` printed it. Where `only_node` is given, the files of other nodes are
  // passed over.
  Status read(const std::string& path, const ObjectVisitor& visit, const std::string& only_node = "");
  // Says there what the bundle lacks.
  void finish(Cluster& cluster) const;

  bool empty() const { return !opened_; }
  bool has_topology(const std::string& node) const { return nodes_.contains(node) && nodes_.at(node).topology; }
  // As an agent would have read it. With no bundle, it has only the Node and its pods.
  v1::Snapshot snapshot_of(const ClusterNode& cluster_node, const Cluster& cluster) const;

 private:
  struct Unreadable {
    std::string why;
    const ClusterKind* kind = nullptr;  // that it seems to hold
  };

  Status read_single_file(const Pieces& content, const ObjectVisitor& visit);
  void read_file(const std::string& path, const Pieces& content, const ObjectVisitor& visit);
  Status read_node_file(const std::string& node, const std::string& name, const Pieces& content);
  Status read_objects(const std::string& path, PeekedPieces& text, const ObjectVisitor& visit);
  void keep(const std::string& kind, const Json& object);
  std::optional<std::string> missing_pods() const;
  Result<v1::Kubelet> kubelet_of(const v1::Snapshot& node, const NodeFiles& files) const;

  bool opened_ = false;
  std::map<std::string, NodeFiles> nodes_;
  std::string only_node_;
  std::size_t node_bytes_ = 0;
  std::map<std::string, Unreadable> unreadable_;  // by path
  std::set<std::string> readable_;                // paths without their extensions
  std::set<std::string_view> resources_;          // those that have a file, if only an empty one

  std::set<std::string> namespaces_{"default", "kube-node-lease", "kube-public", "kube-system"};
  std::set<std::string> listed_namespaces_;  // those whose pods were listed
  std::ptrdiff_t nameless_lists_ = 0;        // empty lists of pods that do not show their namespace
  bool listed_across_ = false;               // some list of pods is of all namespaces
  std::set<std::string> pod_names_;

  std::map<std::string, std::set<std::string>> programs_;  // of the pods that ask for workload partitioning
  std::vector<Json> profiles_;
  std::vector<Json> kubelet_configs_;
  std::map<std::string, StringMap> pool_labels_;  // of MachineConfigPools
};

}  // namespace headroom

// A support bundle of any tool's: every Kubernetes object in its files, and what it holds of each node.
#pragma once

#include "bundle/files.h"
#include "bundle/node_files.h"
#include "kube/objects.h"
#include "model/cluster.h"

namespace headroom {

class Bundle {
 public:
  // The error is `absent` if it is neither a directory nor an archive. A file that cannot be read is only noted.
  Status read(const std::string& path, const ObjectVisitor& visit);
  // What `kubectl cluster-info dump` prints without a directory.
  static bool is_dump(std::string_view text);
  Status read_dump(std::string_view text, const ObjectVisitor& visit);
  // Says there what the bundle lacks.
  void finish(Cluster& cluster) const;

  bool empty() const { return !opened_; }
  bool has_topology(const std::string& node) const { return nodes_.contains(node) && nodes_.at(node).topology; }
  // As an agent would have read it. With no bundle, it has only the Node and its pods.
  v1::Snapshot snapshot_of(const ClusterNode& cluster_node, const Cluster& cluster) const;

 private:
  void read_file(const std::string& path, const FileReader& read, const ObjectVisitor& visit);
  Status read_objects(const std::string& path, const std::string& text, const ObjectVisitor& visit);
  void keep(const std::string& kind, const Json& object);
  std::optional<std::string> missing_pods() const;
  Result<v1::Kubelet> kubelet_of(const v1::Snapshot& node, const NodeFiles& files) const;

  bool opened_ = false;
  std::map<std::string, NodeFiles> nodes_;
  std::map<std::string, std::string> unreadable_;  // why, by path
  std::set<std::string> readable_;                 // paths without their extensions
  std::set<std::string_view> resources_;           // those that have a file, if only an empty one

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

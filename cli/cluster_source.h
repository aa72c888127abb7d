// The cluster that a command is about: the file or bundle of --objects, or the API server with the operator's rights.
#pragma once

#include "bundle/bundle.h"
#include "cli/commands.h"
#include "cli/evicted_agents.h"
#include "cluster/view.h"
#include "kube/client.h"
#include "kube/cluster.h"

namespace headroom {

Result<std::shared_ptr<Credentials>> operator_credentials(const Options& options);

// Without kubectl's "node/".
std::string node_named(std::string_view argument);
Error no_such_node(std::string_view name);

class ClusterSource {
 public:
  explicit ClusterSource(const Options& options) : options_(options) {}

  // Fails for bad input alone; what the server does not give is noted in the cluster. A file is read whole, whatever
  // the query, and `peek` sees each of its objects.
  Status read(ClusterQuery query, const ObjectVisitor& peek = {});
  // Null for a file.
  Result<Api*> api();
  // That of --namespace, or else the context's.
  std::string default_namespace();

  std::shared_ptr<Credentials> credentials() const { return credentials_; }

  // Those that are named, or else those that the selector selects. Where the Nodes were not read, they are left out.
  Result<std::vector<const ClusterNode*>> chosen_nodes(const v1::LabelSelector& selector) const;
  v1::Fleet::Node report_of(const ClusterNode& cluster_node) const;
  bool is_bundle() const { return !bundle_.empty(); }
  // The files say more of it than its annotation does.
  bool is_judged_from_files(const ClusterNode& cluster_node) const;
  v1::Snapshot snapshot_of(const ClusterNode& cluster_node) const { return bundle_.snapshot_of(cluster_node, cluster); }
  ClusterView view() const;

  Cluster cluster;

 private:
  const Options& options_;
  Bundle bundle_;
  EvictedAgents evicted_agents_;
  std::shared_ptr<Credentials> credentials_;
  std::optional<ApiClient> client_;
  std::string context_namespace_;
};

}  // namespace headroom

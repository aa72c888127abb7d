// The cluster that a command is about: the file or bundle of --objects, or the API server with the operator's rights.
#pragma once

#include "analysis/fixes/owner.h"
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
// The object that a fix for that manifest would edit.
std::optional<PodOwner> owner_of(const Manifest& manifest);

class ClusterSource {
 public:
  explicit ClusterSource(const Options& options) : options_(options) {}

  // Fails for bad input alone; what the server does not give is noted in the cluster. A file is read whole, whatever
  // the query, and `peek` sees each of its objects.
  Status read(ClusterQuery query, const ObjectVisitor& peek = {});
  // Null for a file.
  Result<ApiClient*> api();
  // The namespace of --namespace, or else the context's.
  std::string default_namespace();

  // A few at a time, each on a connection of its own. For a file the client is null.
  void ask_each(const std::vector<const ClusterNode*>& nodes,
                const std::function<void(ApiClient* api, std::size_t index)>& ask) const;

  // The nodes that are named, or else selected. A node whose Node was not read is left out.
  Result<std::vector<const ClusterNode*>> chosen_nodes(const v1::LabelSelector& selector) const;
  v1::Fleet::Node report_of(const ClusterNode& cluster_node) const;
  bool is_bundle() const { return !bundle_.empty(); }
  // The objects and the files say more of it than an agent does.
  bool is_judged_without_agent(const ClusterNode& cluster_node) const;
  // From those. With `api`, also from its kubelet, as far as the user's rights go.
  v1::Snapshot snapshot_of(const ClusterNode& cluster_node, Api* api = nullptr) const;
  // A server's pods are listed only if one of these nodes has no agent.
  Status read_pods_for(const std::vector<const ClusterNode*>& nodes);
  ClusterView view() const;

  Cluster cluster;

 private:
  const Options& options_;
  Bundle bundle_;
  EvictedAgents evicted_agents_;
  std::shared_ptr<Credentials> credentials_;
  std::optional<ApiClient> client_;
  std::string context_namespace_;
  mutable std::atomic<bool> kubelets_refused_ = false;
};

}  // namespace headroom

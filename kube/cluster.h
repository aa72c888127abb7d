// A Cluster, from a file or from the API server.
#pragma once

#include "kube/api.h"
#include "kube/objects.h"
#include "model/cluster.h"

namespace headroom {

// How much of a cluster a question needs. Each includes those before it.
enum class Reach { kNodes, kNodesAndPods, kPlacement, kQuotas, kVms, kDrain };

// `objects` hands its visitor what `kubectl get … -A -o yaml` or `-o json` printed. The cluster's time is then the
// median of its Nodes' heartbeats.
Status read_cluster(const std::function<Status(const ObjectVisitor&)>& objects, Cluster& cluster);

struct ClusterQuery {
  Reach reach = Reach::kNodes;
  std::string node_labels;
  std::string node_name;  // only this Node and its pods
  bool with_vms = false;  // also what decides whether a VM starts again, short of Reach::kDrain
  bool with_volumes = true;
  // Called for each object, with the resource that is being listed.
  std::function<void(std::string_view resource)> on_object;
  ObjectVisitor peek;  // sees each object whole
};

// A paged list for each kind, however large the cluster. One that fails is named, with the right that it needs.
void list_cluster(Api& api, const ClusterQuery& query, Cluster& cluster);
// Only those Nodes, with no list. One that cannot be had is left out.
void get_nodes(Api& api, const std::set<std::string>& names, Cluster& cluster);

}  // namespace headroom

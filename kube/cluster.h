// The objects that the fleet view and the drain check read, from a file or from the API server.
#pragma once

#include "headroom/internal/v1/cluster.pb.h"
#include "kube/client.h"

namespace headroom {

// What `kubectl get … -A -o yaml` or `-o json` printed. Its time is the median of its Nodes' heartbeats.
Result<internal::v1::Cluster> cluster_from_objects(std::string_view text);

// A list that fails is named in `unreadable`, with the right that it needs.
internal::v1::Cluster list_nodes(ApiClient& client, const std::string& label_selector, const std::string& name = "");
// Seven paged lists, however large the cluster.
internal::v1::Cluster list_cluster(ApiClient& client);

}  // namespace headroom

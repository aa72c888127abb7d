// Each kind of object that a Cluster holds: where it is listed, and how it is decoded.
#pragma once

#include <span>

#include "base/document/json.h"
#include "kube/cluster.h"

namespace headroom {

struct ClusterKind {
  std::string_view kind;
  const char* group_path;
  const char* resource;
  Reach reach;     // the least that lists it
  bool essential;  // without it there is no verdict
  bool (*bears_on_drain)(const Cluster& listed_so_far);
  Status (*add)(const Json& object, Cluster& cluster);
};

// In the order in which they are listed.
std::span<const ClusterKind> cluster_kinds();

// Refuses what looks like a slip for a kind that bears on an answer.
Status check_kind(std::string_view kind, std::string_view api_version);

// Passes over a kind that no command reads.
Status add_to_cluster(std::string_view kind, const Json& object, Cluster& cluster);

}  // namespace headroom

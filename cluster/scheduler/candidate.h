// A pod that looks for a node.
#pragma once

#include "analysis/admission/demand.h"
#include "model/cluster.h"

namespace headroom {

struct Candidate {
  // `pod` has its namespace's defaults.
  Candidate(const Cluster& cluster, Pod pod, std::optional<std::int64_t> writes);

  const v1::Pod& object() const { return *demand.pod.object; }
  bool reaches_volumes_from(const v1::Node& node) const;
  // Its selector, its affinity or a volume names this very node, and allows no other.
  bool is_tied_to(const ClusterNode& site, const Cluster& cluster) const;

  PodDemand demand;
  std::vector<const v1::Affinity::NodeSelector*> volume_affinities;
  // What could change where it goes, and is not modelled or was not read.
  std::vector<std::string> unchecked;
};

}  // namespace headroom

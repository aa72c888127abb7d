// A pod that looks for a node.
#pragma once

#include "analysis/admission/demand.h"
#include "analysis/admission/reasons.h"
#include "model/cluster.h"

namespace headroom {

enum class Origin {
  kManifest,   // it has yet to pass the API server
  kPending,    // it is stored, with all its defaults
  kSuccessor,  // it takes the place of a pod that runs, so what that one uses exists
};

struct Candidate {
  Candidate(const Cluster& cluster, const v1::Pod& pod, Origin origin, std::optional<std::int64_t> writes = {});

  const v1::Pod& object() const { return *demand.pod.object; }
  bool reaches_volumes_from(const v1::Node& node) const;
  // Its selector, its affinity or a volume names this very node, and allows no other.
  bool is_tied_to(const ClusterNode& cluster_node, const Cluster& cluster) const;

  PodDemand demand;
  std::vector<const v1::Affinity::NodeSelector*> volume_affinities;
  std::vector<Attachment> attachments;
  std::vector<std::string> sole_claims;         // ReadWriteOncePod
  std::vector<std::string> single_node_claims;  // ReadWriteOnce
  bool makes_local_volume = false;              // one that is made for the zone or node where the pod first runs
  std::vector<std::string> features;            // that a Node must declare
  // Wherever it would go.
  std::vector<reason::Filtered> refusals;
  std::vector<reason::NotModelled> doubts;
  // What could change where it goes, and no object that was read shows.
  std::vector<std::string> unchecked;

 private:
  void add_volume(const Cluster& cluster, const v1::Volume& volume, Origin origin);
  void add_unbound_claim(const Cluster& cluster, const std::string& name, const Claim& claim, Origin origin);
  void check_classes(const Cluster& cluster, const v1::Pod& pod, Origin origin);
};

}  // namespace headroom

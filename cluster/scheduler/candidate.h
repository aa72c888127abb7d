// A pod that looks for a node.
#pragma once

#include "analysis/admission/demand.h"
#include "analysis/admission/reasons.h"
#include "cluster/scheduler/filter_input.h"

namespace headroom {

enum class Origin {
  kManifest,   // it has yet to pass the API server
  kPending,    // it is stored, with all its defaults
  kSuccessor,  // it takes the place of a pod that runs, so what that one uses exists
};

struct Candidate {
  Candidate(const Cluster& cluster, const v1::Pod& pod, Origin origin, std::optional<std::int64_t> writes = {});

  const v1::Pod& object() const { return *demand.pod.object; }
  // The pod's selector, its affinity or a volume names this very node, and allows no other.
  bool is_tied_to(const ClusterNode& cluster_node, const Cluster& cluster) const;

  PodDemand demand;
  FilterInput filtered;
  std::string neighbours_key;
  std::vector<std::string> sole_claims;         // ReadWriteOncePod
  std::vector<std::string> single_node_claims;  // ReadWriteOnce
  bool makes_local_volume = false;              // one that is made for the zone or node where the pod first runs
  // Wherever it would go.
  std::vector<reason::Filtered> refusals;
  std::vector<Reason> doubts;
  Caveats caveats;  // those that are no doubts

 private:
  void note(Caveat caveat);
  void add_volume(const Cluster& cluster, const v1::Volume& volume, Origin origin);
  void add_unbound_claim(const Cluster& cluster, const std::string& name, const Claim& claim, Origin origin);
  void add_attachment(const Cluster& cluster, Attachment attachment);
  void check_classes(const Cluster& cluster, const v1::Pod& pod, Origin origin);
};

}  // namespace headroom

// The witness of each filter's refusal: the term that failed, the values on both sides, and who set or holds them.
#pragma once

#include "analysis/fixes/owner.h"
#include "cluster/simulation.h"

namespace headroom {

// One pod, refused by one node.
struct Inquiry {
  const NodeWithReport& current() const { return simulation.current(node); }
  const Cluster& cluster() const { return simulation.view().cluster; }
  // The pods on the node. Empty unless `names_holders`, since they have to be decoded.
  std::vector<Pod> pods_here() const;
  // The pods that keep it out of the node's domain for that topology key, by its own rule or by theirs.
  std::vector<const StoredPod*> repellers(const std::string& key) const;
  // Empty if the pod's own nodeSelector has that key, and otherwise the object that added it.
  std::string selector_source(const std::string& key) const;

  const Simulation& simulation;
  const Candidate& candidate;
  const NodeWithReport& node;
  bool names_holders = true;
  // For remedies: the pod before the API server's defaults, and the object that a fix would edit, if there is one.
  const v1::Pod* stated = nullptr;
  const PodOwner* owner = nullptr;
};

// For any reason: a filter's witness, or the kubelet's own figures.
std::string witness_of(const Reason& reason, const Inquiry& inquiry);
// The kubelet checks some of the scheduler's rules again. Those reasons keep their place, and get the filter's value.
std::vector<Reason> distinct_reasons(const Admission& admission);

// For a pod that no node takes: all the refusals of one node, for each of up to `kinds` first reasons.
std::vector<std::string> sample_witnesses(const Simulation& simulation, const Candidate& candidate, std::size_t kinds);

// The table of filters names the functions below.
std::string witness_of_name(const Inquiry& inquiry, const std::string& subject);
std::string witness_of_readiness(const Inquiry& inquiry, const std::string& subject);
std::string witness_of_labels(const Inquiry& inquiry, const std::string& subject);
std::string witness_of_taint(const Inquiry& inquiry, const std::string& key);
std::string witness_of_volume(const Inquiry& inquiry, const std::string& subject);
std::string witness_of_port(const Inquiry& inquiry, const std::string& port);
std::string witness_of_shortage(const Inquiry& inquiry, const std::string& resource);
std::string witness_of_nomination(const Inquiry& inquiry, const std::string& resource);
std::string witness_of_attach_limit(const Inquiry& inquiry, const std::string& driver);
std::string witness_of_spread(const Inquiry& inquiry, const std::string& key);
std::string witness_of_affinity(const Inquiry& inquiry, const std::string& subject);
std::string witness_of_anti_affinity(const Inquiry& inquiry, const std::string& key);

}  // namespace headroom

// Places pods on a cluster, as the scheduler and then the kubelet would. Every command about a cluster uses it.
#pragma once

#include "analysis/admission/admit.h"
#include "cluster/scheduler/filters.h"
#include "cluster/scheduler/neighbours.h"

namespace headroom {

// What the filters say of the nodes as they were read. Simulations of one view with the same targets can share it, so
// that replicas which fit nowhere do not each try every node.
class FilterCache {
  friend class Simulation;
  struct Survey {
    std::map<reason::Filtered, int> refused;
    std::vector<const NodeWithReport*> passed;  // the emptiest first
  };
  std::unordered_map<std::string, Survey> surveys_;
};

struct NodeChoice {
  const NodeWithReport* host = nullptr;  // null if none takes the pod
  // Then: how many nodes gave each reason, and whether one of them could not be judged.
  std::vector<std::pair<Reason, int>> refusals;
  bool doubtful = false;
  std::optional<Reason> risk;  // that alone kept it from some node
  // A node that passes the scheduler's filters and is at least as empty, but is ruled out by its agent's report.
  struct RejectingNode {
    const NodeWithReport* host = nullptr;
    Reason reason;
    bool rejects = false;    // otherwise the pod would only be at risk there
    bool preferred = false;  // it is emptier
  };
  std::optional<RejectingNode> rejecting;
};

// The cluster itself stays as it was read: only the nodes that take a pod are copied.
class Simulation {
 public:
  // The scheduler spreads pods; packing them shows whether they could fit at all.
  enum class Strategy { kSpread, kPack };

  // `targets` selects the nodes that may take pods.
  Simulation(const ClusterView& view, const v1::LabelSelector& targets, FilterCache& cache)
      : view_(view), targets_(targets), cache_(cache) {}

  void cordon(const ClusterNode& node) { cordoned_.insert(&node); }
  // For its neighbours and its claims. Its node is cordoned, so its room is not given out again.
  void remove_pod(const StoredPod& pod) { absent_.insert(&pod); }
  // Cordons it, and takes all its pods away. Gives those that were placed there.
  std::vector<const Candidate*> lose(const ClusterNode& node);
  bool is_target(const ClusterNode& node) const;

  Neighbourhood neighbours_of(const Candidate& candidate) const;
  // Its refusals are the pod's own, then the kubelet's, and then the scheduler's.
  Admission judge(const Candidate& candidate, const NodeWithReport& host, const Neighbourhood& neighbours) const;
  // On the best node that takes it. The candidate must outlive the simulation.
  NodeChoice place(const Candidate& candidate, Strategy strategy, bool avoids_risks);
  // One on each of these nodes, as a DaemonSet does.
  std::vector<NodeChoice> place_on(const Candidate& candidate, const std::vector<const NodeWithReport*>& hosts);
  // How many fit at once, with no risk.
  int place_replicas(const Candidate& candidate, int most);

 private:
  class Search;

  const NodeWithReport& current(const NodeWithReport& host) const;
  std::vector<reason::Filtered> own_refusals(const Candidate& candidate) const;
  std::optional<reason::Filtered> filter(const Candidate& candidate, const NodeWithReport& host,
                                         const Neighbourhood& neighbours) const;
  const FilterCache::Survey& survey(const Candidate& candidate) const;
  void bind(const Candidate& candidate, const NodeWithReport& host);

  const ClusterView& view_;
  const v1::LabelSelector& targets_;
  FilterCache& cache_;
  std::set<const ClusterNode*> cordoned_;
  std::set<const StoredPod*> absent_;
  std::map<const NodeWithReport*, NodeWithReport> changed_;
  std::vector<std::pair<const Candidate*, const ClusterNode*>> placed_;
};

}  // namespace headroom

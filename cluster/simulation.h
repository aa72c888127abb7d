// Places pods on a cluster, as the scheduler and then the kubelet would. Every command about a cluster uses it.
#pragma once

#include <unordered_set>

#include "analysis/admission/admit.h"
#include "cluster/scheduler/candidate.h"
#include "cluster/scheduler/filters.h"
#include "cluster/scheduler/neighbours.h"
#include "cluster/scheduler/node_classes.h"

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
  std::unordered_map<std::string, NodeClasses> classes_;
  std::unordered_map<std::string, Neighbourhood> neighbourhoods_;
  DomainCache domains_;
};

struct NodeChoice {
  const NodeWithReport* node = nullptr;  // null if none takes the pod
  // With no node, these say how many nodes gave each reason, and whether one of them could not be judged.
  std::vector<std::pair<Reason, int>> refusals;
  bool doubtful = false;
  std::optional<Reason> risk;  // that alone kept it from some node

  // A node that passes the scheduler's filters and is at least as empty, but is ruled out by its agent's report.
  struct RejectingNode {
    const NodeWithReport* node = nullptr;
    Reason reason;
    bool rejects = false;    // otherwise the pod would only be at risk there
    bool preferred = false;  // it is emptier
  };
  std::optional<RejectingNode> rejecting;
};

// A node with no agent is judged by what the API shows, and the answer says so.
void pass_over_absent_sources(Admission& admission);

// The cluster itself stays as it was read: only the nodes that change are copied. Every `node` that it is given, or
// gives, is one of the view's.
class Simulation {
 public:
  // The scheduler spreads pods; packing them shows whether they could fit at all.
  enum class Strategy { kSpread, kPack };

  // `targets` selects the nodes that may take pods.
  Simulation(const ClusterView& view, const v1::LabelSelector& targets, FilterCache& cache)
      : view_(view), targets_(targets), cache_(cache) {}

  void cordon(const ClusterNode& node);
  void edit(const NodeWithReport& node, const Node& edited);
  // The pod gives back what the scheduler counts. Which CPUs and devices it held is not known, so those stay taken.
  void remove_pod(const StoredPod& pod);
  void restore_pod(const StoredPod& pod);
  // Cordons it, and takes all its pods away. Gives those that were placed there.
  std::vector<const Candidate*> lose(const ClusterNode& node);
  // The candidate must outlive the simulation.
  void bind(const Candidate& candidate, const NodeWithReport& node);

  const ClusterView& view() const { return view_; }
  bool is_target(const ClusterNode& node) const;
  bool is_present(const StoredPod& pod) const { return !absent_.contains(&pod); }
  const NodeWithReport& current(const NodeWithReport& node) const;
  // Valid until the simulation changes.
  const Neighbourhood& neighbours_of(const Candidate& candidate) const;
  // The pod's own refusals, and then all that the scheduler has.
  std::vector<reason::Filtered> filter(const Candidate& candidate, const NodeWithReport& node,
                                       const Neighbourhood& neighbours) const;
  // The refusals are the pod's own, then the kubelet's, and then the scheduler's.
  Admission judge(const Candidate& candidate, const NodeWithReport& node, const Neighbourhood& neighbours) const;

  // On the best node that takes it.
  NodeChoice place(const Candidate& candidate, Strategy strategy, bool avoids_risks);
  // On that node or on none, as a DaemonSet does.
  NodeChoice place_on(const Candidate& candidate, const NodeWithReport& node);
  // How many fit at once with no risk, by node.
  std::map<const NodeWithReport*, int> place_replicas(const Candidate& candidate, int most);

 private:
  class Search;

  // A pod that came to a node, or left it.
  struct Move {
    const v1::Pod* pod = nullptr;
    const ClusterNode* node = nullptr;
    bool terminating = false;
    int pods = 0;
  };
  struct Followed {
    Neighbourhood neighbours;
    std::size_t moves = 0;  // how many it has seen
  };

  template <class Change>
  void change(const NodeWithReport& node, Change apply);
  void move_pod(const StoredPod& pod, int pods);
  void record(const Move& move);
  Neighbourhood neighbours_as_read(const Candidate& candidate) const;
  std::vector<reason::Filtered> own_refusals(const Candidate& candidate) const;
  std::vector<reason::Filtered> refusals_by_neighbours(const Candidate& candidate, const NodeWithReport& node,
                                                       const Neighbourhood& neighbours) const;
  const FilterCache::Survey& survey(const Candidate& candidate) const;
  const NodeClasses& classes_for(const Candidate& candidate, const std::string& topology_key) const;

  const ClusterView& view_;
  const v1::LabelSelector& targets_;
  FilterCache& cache_;
  NodeChanges nodes_;
  std::vector<const NodeWithReport*> cordoned_;  // those of `nodes_`, as the view has them
  std::unordered_set<const StoredPod*> absent_;
  std::unordered_map<const NodeWithReport*, NodeWithReport> changed_;
  std::set<std::pair<double, const NodeWithReport*>> changed_by_load_;  // the emptiest first; none is cordoned
  // How many of the view's nodes, from its emptiest and from its fullest, are known to be changed or cordoned.
  mutable std::array<std::size_t, 2> passed_over_{};
  std::vector<std::pair<const Candidate*, const ClusterNode*>> placed_;
  std::vector<Move> moves_;
  // Where in `moves_` those of each namespace are. Under "" are the pods whose anti-affinity looks into others.
  std::unordered_map<std::string_view, std::vector<std::size_t>> moves_by_namespace_;
  mutable std::unordered_map<std::string, Followed> followed_;
};

}  // namespace headroom

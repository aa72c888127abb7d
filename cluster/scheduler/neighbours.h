// Required pod affinity and anti-affinity, and topology spread: where other pods let one pod go.
#pragma once

#include <set>

#include "analysis/admission/reasons.h"
#include "model/cluster.h"

namespace headroom {

using PodTerms = google::protobuf::RepeatedPtrField<v1::Affinity::PodTerm>;

const PodTerms& attracting_terms(const v1::Pod& pod);
const PodTerms& repelling_terms(const v1::Pod& pod);
// Whether one of the terms can select pods of other namespaces.
bool look_abroad(const PodTerms& terms);
bool is_required(const v1::SpreadConstraint& rule);

// How the nodes of a simulation differ from those that were read.
struct NodeChanges {
  const Node& node_of(const ClusterNode& node) const { return edited.contains(&node) ? edited.at(&node) : *node.node; }

  std::set<const ClusterNode*> cordoned;
  std::map<const ClusterNode*, Node> edited;
};

// The nodes that count for a spread constraint, each with its domain. Most workloads have the same.
struct SpreadDomains {
  std::unordered_map<const ClusterNode*, std::string> of_node;
  int count = 0;
};
using DomainCache = std::unordered_map<std::string, std::shared_ptr<const SpreadDomains>>;

// Counts of pods by domain, which are kept up to date as pods come and go.
class Neighbourhood {
 public:
  // What one other pod means for this one, wherever it runs.
  struct Effect {
    bool none() const { return repels.empty() && !attracts && spreads.empty(); }

    std::vector<std::string> repels;  // topology keys
    bool attracts = false;
    std::vector<std::size_t> spreads;
  };
  struct Skew {
    int pods = 0;  // in the node's domain, with this one
    int least = 0;
  };

  // Pods with one key have one neighbourhood.
  static std::string key_of(const v1::Pod& pod);

  // Of the cluster's pods as they were read. `domains` is only for these `nodes`.
  Neighbourhood(std::shared_ptr<const v1::Pod> pod, const Cluster& cluster, const NodeChanges& nodes,
                DomainCache& domains);

  // With `pods` 1 the other pod comes to that node, and with -1 it leaves.
  void count(const Effect& effect, const ClusterNode& where, const Node& node, bool terminating, int pods);
  Effect effect_of(const v1::Pod& other) const;
  bool matches(const v1::Affinity::PodTerm& term, const v1::Pod& owner, const v1::Pod& other) const;

  // Empty if they allow the node.
  std::vector<reason::Filtered> refusals(const Node& node) const;
  // Nothing unless the constraint over that key is broken on a node that has the label.
  std::optional<Skew> broken_spread(const std::string& key, const Node& node) const;

 private:
  using Counts = std::map<std::string, std::map<std::string, int>>;  // by topology key, and then by value

  struct Spread {
    int least() const;

    const v1::SpreadConstraint* rule = nullptr;
    v1::LabelSelector selector;
    bool selects_itself = false;
    std::shared_ptr<const SpreadDomains> domains;
    std::map<std::string, int> pods;     // by domain, for those that have had any
    std::map<int, int> domains_by_pods;  // how many domains hold that many
  };

  void add_spread(const v1::SpreadConstraint& rule, const NodeChanges& nodes, DomainCache& cache);
  bool has_company(const StringMap& labels) const;

  std::shared_ptr<const v1::Pod> pod_;
  const Cluster* cluster_;
  Counts forbidden_;
  Counts wanted_;
  std::vector<Spread> spreads_;
};

}  // namespace headroom

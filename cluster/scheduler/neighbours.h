// Required pod affinity and anti-affinity, and topology spread: where other pods let one pod go.
#pragma once

#include <set>

#include "analysis/admission/reasons.h"
#include "model/cluster.h"

namespace headroom {

class Neighbourhood {
 public:
  // What one other pod means for this one, wherever it runs.
  struct AffinityEffect {
    bool none() const { return repels.empty() && !attracts && spreads.empty(); }

    std::vector<std::string> repels;  // topology keys
    bool attracts = false;
    std::vector<std::size_t> spreads;
  };

  // Of the cluster's pods but the `absent`. The `cordoned` nodes are about to be.
  Neighbourhood(const v1::Pod& pod, const Cluster& cluster, const std::set<const StoredPod*>& absent,
                const std::set<const ClusterNode*>& cordoned);

  void add(const v1::Pod& other, const ClusterNode& cluster_node) { count(effect_of(other), cluster_node, false); }
  AffinityEffect effect_of(const v1::Pod& other) const;
  // Nothing if they allow it.
  std::optional<reason::Filtered> judge(const ClusterNode& cluster_node) const;

 private:
  using Domains = std::map<std::string, std::set<std::string>>;  // topology key to values

  struct Spread {
    int least() const;

    const v1::SpreadConstraint* rule = nullptr;
    v1::LabelSelector selector;
    std::set<const ClusterNode*> nodes;  // those that count
    std::map<std::string, int> pods;     // by domain
    std::map<int, int> domains_by_pods;  // how many domains hold that many
  };

  void add_spread(const v1::SpreadConstraint& rule, const std::set<const ClusterNode*>& cordoned);
  bool matches(const v1::Affinity::PodTerm& term, const v1::Pod& owner, const v1::Pod& other) const;
  void count(const AffinityEffect& effect, const ClusterNode& cluster_node, bool terminating);
  bool has_company(const StringMap& labels) const;

  const v1::Pod& pod_;
  const Cluster& cluster_;
  Domains forbidden_;
  Domains wanted_;
  std::vector<Spread> spreads_;
};

}  // namespace headroom

// A pod is stranded only if the others have closed every node that it may use. This bounds how many they can close.
#include "analysis/admission/admit.h"
#include "cluster/plan/parts.h"
#include "cluster/scheduler/filters.h"

namespace headroom {
namespace {

using Hosts = std::vector<const NodeWithReport*>;

// How many of these costs the budget can pay for.
template <class Amount>
int most_affordable(std::vector<Amount> costs, Amount budget) {
  std::ranges::sort(costs);
  int count = 0;
  for (const Amount& cost : costs) {
    if (cost > budget) break;
    budget = budget - cost;
    ++count;
  }
  return count;
}

class LastPod {
 public:
  // The last of `own`, with all the others placed before it.
  LastPod(const ClusterView& view, const Simulation& start, const std::vector<Replicas>& all, const Replicas& own)
      : pod_(*own.candidate), needs_all_(own.hosts.has_value()) {
    const Neighbourhood neighbours = start.neighbours_of(pod_);
    for (const NodeWithReport& host : view.hosts) {
      const auto why = neighbours.judge(*host.cluster_node);
      if (!filter_node(pod_, host, view) && (!why || why->by != reason::Filtered::By::kPodAntiAffinity) &&
          admit(host.capacity, pod_.demand, Detail::kVerdict).refusals.empty())
        hosts_.push_back(&host);
    }
    for (const Replicas& other : all) {
      const int count = &other != &own ? other.count : needs_all_ ? 0 : other.count - 1;
      count_in(other, count, neighbours);
    }
  }

  bool may_be_stranded() const {
    const int closed = std::min(others_, filled_nodes() + rivals_);
    if (needs_all_) return closed > 0 || !domain_rivals_.empty();
    if (entangled_ || closed >= std::ssize(hosts_)) return true;
    // It may be sent to any one domain of these.
    const v1::PodSpec& spec = pod_.demand.pod.spec();
    std::vector<std::string> keys;
    for (const auto& rule : spec.topology_spread_constraints()) {
      if (rule.when_unsatisfiable() != "ScheduleAnyway") keys.push_back(rule.topology_key());
    }
    for (const auto& term : spec.affinity().pod_affinity().required_during_scheduling_ignored_during_execution())
      keys.push_back(term.topology_key());
    if (keys.size() + domain_rivals_.size() > 1) return true;
    if (!keys.empty()) return most_affordable(domain_sizes(keys.front()), closed) > 0;
    return std::ranges::any_of(domain_rivals_, [&](const auto& each) {
      const std::vector<int> sizes = domain_sizes(each.first);
      return most_affordable(sizes, closed) + each.second >= std::ssize(sizes);
    });
  }

 private:
  void count_in(const Replicas& other, int count, const Neighbourhood& neighbours) {
    if (count <= 0) return;
    const PodDemand& demand = other.candidate->demand;
    const bool is_own = other.candidate == &pod_;
    others_ += count;
    if (other.hosts) on_each_node_.add(demand.requests);
    for (int each = 0; each < count && !other.hosts; ++each) total_.add(demand.requests);
    const Neighbourhood::AffinityEffect effect = neighbours.effect_of(other.candidate->object());
    bool closes_node =
        !pod_.attachments.empty() && !other.candidate->attachments.empty() &&
        std::ranges::any_of(hosts_, [](const auto* each) { return !each->cluster_node->attach_limits.empty(); });
    for (const HostPort& port : demand.ports) {
      closes_node = closes_node || std::ranges::any_of(pod_.demand.ports,
                                                       [&](const HostPort& own) { return own.conflicts_with(port); });
    }
    for (const std::string& key : effect.repels) {
      if (key == "kubernetes.io/hostname") closes_node = true;
      if (key != "kubernetes.io/hostname") domain_rivals_[key] += count;
    }
    // Pinned pods of other sizes can leave no NUMA node whole.
    closes_node = closes_node || (!is_own && std::ranges::any_of(hosts_, [&](const NodeWithReport* each) {
                    const AdmissionPolicy* policy = each->capacity.policy.get();
                    return policy != nullptr && policy->topology_rejects() && demand.is_pinned(each->capacity.minor) &&
                           pod_.demand.is_pinned(each->capacity.minor);
                  }));
    rivals_ += closes_node ? count : 0;
    entangled_ = entangled_ || (!is_own && !effect.spreads.empty());
  }

  // For each resource, the others could fill the fullest nodes first.
  int filled_nodes() const {
    int filled = 0;
    for (const auto& [resource, amount] : pod_.demand.requests) {
      if (!amount.positive()) continue;
      std::vector<Quantity> costs;
      for (const NodeWithReport* host : hosts_) {
        const ResourceList* requested = host->capacity.requested.get();
        const Quantity spare = host->cluster_node->node->allocatable[resource] -
                               (requested != nullptr ? (*requested)[resource] : Quantity());
        costs.push_back(std::max(spare - on_each_node_[resource] - amount + Quantity::from_millis(1), Quantity()));
      }
      filled += most_affordable(std::move(costs), total_[resource]);
    }
    return filled;
  }

  std::vector<int> domain_sizes(const std::string& key) const {
    std::map<std::string_view, int> nodes;
    for (const NodeWithReport* host : hosts_) {
      if (has_key(host->cluster_node->node->labels(), key)) ++nodes[lookup(host->cluster_node->node->labels(), key)];
    }
    std::vector<int> sizes;
    sizes.reserve(nodes.size());
    for (const auto& [domain, size] : nodes) sizes.push_back(size);
    return sizes;
  }

  const Candidate& pod_;
  bool needs_all_;  // of its nodes, as a DaemonSet does
  Hosts hosts_;
  int others_ = 0;
  ResourceList on_each_node_;                 // that DaemonSets request
  ResourceList total_;                        // that the rest do
  int rivals_ = 0;                            // each closes the node that it is on
  std::map<std::string, int> domain_rivals_;  // and these their domain, by its key
  bool entangled_ = false;                    // others count towards its spread
};

}  // namespace

std::vector<const Candidate*> depend_on_order(const ClusterView& view, const Simulation& start,
                                              const std::vector<Replicas>& all) {
  std::vector<const Candidate*> found;
  for (const Replicas& own : all) {
    const v1::PodSpec& spec = own.candidate->demand.pod.spec();
    const bool is_alone =
        all.size() == 1 && !spec.affinity().has_pod_affinity() && spec.topology_spread_constraints().size() < 2;
    if (own.count == 0 || is_alone) continue;
    if (LastPod(view, start, all, own).may_be_stranded()) found.push_back(own.candidate);
  }
  return found;
}

}  // namespace headroom

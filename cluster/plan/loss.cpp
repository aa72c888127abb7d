// The worst loss of nodes: every loss is tried where they are few, and otherwise the likeliest to hurt.
#include "base/text.h"
#include "cluster/drain/drain.h"
#include "cluster/plan/parts.h"
#include "cluster/scheduler/witness.h"

namespace headroom {
namespace {

using Nodes = std::vector<const ClusterNode*>;

struct Loss {
  Nodes nodes;
  std::optional<std::string> domain;
};

std::vector<Loss> losses_by_label(const Cluster& cluster, const std::string& key) {
  std::map<std::string, Nodes> domains;
  for (const ClusterNode* cluster_node : cluster.nodes()) {
    if (has_key(cluster_node->node->labels(), key))
      domains[cluster_node->node->labels().at(key)].push_back(cluster_node);
  }
  std::vector<Loss> losses;
  losses.reserve(domains.size());
  for (auto& [value, nodes] : domains) losses.push_back({std::move(nodes), value});
  std::ranges::stable_sort(losses, std::greater(), [](const Loss& each) { return each.nodes.size(); });
  return losses;
}

// Up to one more than `most`.
std::vector<Loss> combinations_of(const Nodes& nodes, std::size_t count, std::size_t most) {
  std::vector<char> chosen(nodes.size());
  std::fill_n(chosen.begin(), count, 1);
  std::vector<Loss> losses;
  do {
    Loss& loss = losses.emplace_back();
    for (std::size_t i = 0; i < nodes.size(); ++i) {
      if (chosen[i] != 0) loss.nodes.push_back(nodes[i]);
    }
  } while (losses.size() <= most && std::ranges::prev_permutation(chosen).found);
  return losses;
}

// Nodes that the scheduler can hardly tell apart: they differ only in labels that one node alone has.
std::vector<Nodes> pools_of(const Nodes& nodes) {
  std::map<std::pair<std::string, std::string>, int> holders;
  for (const ClusterNode* cluster_node : nodes) {
    for (const auto& [key, value] : cluster_node->node->labels()) ++holders[{key, value}];
  }
  std::map<std::string, Nodes> by_likeness;
  for (const ClusterNode* cluster_node : nodes) {
    std::string likeness;
    for (const auto& [key, value] : sorted(cluster_node->node->labels()))
      likeness += holders[{key, value}] > 1 ? key + value : key;
    for (const v1::Taint& taint : cluster_node->object().spec().taints()) likeness += taint.key();
    for (const auto& [resource, amount] : cluster_node->node->allocatable)
      likeness += amount.positive() ? resource : "";
    by_likeness[likeness].push_back(cluster_node);
  }
  std::vector<Nodes> pools;
  pools.reserve(by_likeness.size());
  for (auto& [likeness, pool] : by_likeness) pools.push_back(std::move(pool));
  std::ranges::stable_sort(pools, {}, &Nodes::size);
  return pools;
}

// The nodes with the most of each workload, the largest, the fullest, and the fullest of each pool.
std::vector<Loss> likely_losses(const Nodes& nodes, const Placing& placed, std::size_t count) {
  std::vector<Loss> losses;
  const auto add_top = [&](Nodes among, auto weight) {
    std::ranges::stable_sort(among, std::greater(), weight);
    for (auto other = nodes.begin(); among.size() < count; ++other) {
      if (std::ranges::count(among, *other) == 0) among.push_back(*other);
    }
    among.resize(count);
    std::ranges::sort(among, {}, &ClusterNode::name);
    if (std::ranges::count(losses, among, &Loss::nodes) == 0) losses.push_back({std::move(among)});
  };
  const auto requested = [](std::string_view resource) {
    return [resource](const ClusterNode* cluster_node) {
      return cluster_node->requested.get() != nullptr ? cluster_node->requested.value()[resource] : Quantity();
    };
  };
  for (const std::string_view resource : {kCpu, kMemory, kPods}) {
    add_top(nodes, [&](const ClusterNode* cluster_node) { return cluster_node->node->allocatable[resource]; });
    add_top(nodes, requested(resource));
  }
  for (const Placing::Outcome& outcome : placed.outcomes) {
    std::map<const ClusterNode*, int> pods;
    for (const NodeWithReport* node : outcome.nodes) ++pods[node->cluster_node];
    add_top(nodes,
            [&](const ClusterNode* cluster_node) { return pods.contains(cluster_node) ? pods.at(cluster_node) : 0; });
  }
  for (const Nodes& pool : pools_of(nodes)) {
    add_top(pool, requested(kCpu));
    add_top(pool, requested(kMemory));
  }
  return losses;
}

struct Aftermath {
  v1::Plan::Loss loss;
  int stranded = 0;
  bool packed = false;
};

class LossTrials {
 public:
  LossTrials(const Placing& placed, const std::vector<Replicas>& planned) : placed_(placed), planned_(planned) {}

  // With `looks_into`, the first few stranded pods get their witnesses.
  Aftermath run(const Loss& loss, bool looks_into = false) {
    constexpr int kMostLookedInto = 3;
    Simulation simulation = placed_.simulation;
    Aftermath after;
    if (loss.domain) after.loss.set_domain(*loss.domain);
    for (const ClusterNode* node : loss.nodes) after.loss.add_nodes(node->name);
    const std::vector<Replicas> moving = lose(loss, simulation);
    const Placing again = place_together(simulation, moving);
    after.packed = again.packed;
    for (std::size_t i = 0; i < moving.size(); ++i) {
      const Placing::Outcome& outcome = again.outcomes[i];
      const int left = moving[i].count - static_cast<int>(outcome.nodes.size());
      after.loss.set_moved(after.loss.moved() + moving[i].count);
      if (left == 0) continue;
      const std::string name = qualified_name(moving[i].candidate->object().metadata());
      if (outcome.doubtful) {
        unknown.insert(fmt::format("whether {} finds another node", name));
        continue;
      }
      after.stranded += left;
      v1::Plan::Loss::Stranded& stranded = *after.loss.add_stranded();
      stranded.set_name(name);
      stranded.set_pods(left);
      describe_obstacles(outcome, *stranded.mutable_obstacles());
      if (!looks_into || after.loss.stranded_size() > kMostLookedInto) continue;
      for (std::string& each : sample_witnesses(again.simulation, *moving[i].candidate, outcome.refusals.size()))
        stranded.add_evidence(std::move(each));
    }
    return after;
  }

  std::set<std::string> unknown;
  std::set<std::string> ended;

 private:
  std::vector<Replicas> lose(const Loss& loss, Simulation& simulation) {
    // Only combinations of nodes meet one node again.
    if (loss.domain || loss.nodes.size() == 1) successors_.clear();
    std::map<const Candidate*, int> lost;
    std::vector<Replicas> moving;
    for (const ClusterNode* node : loss.nodes) {
      for (const Candidate* each : simulation.lose(*node)) ++lost[each];
      for (const Candidate& each : successors_of(*node).pods) moving.push_back({&each});
    }
    for (const Replicas& each : planned_) {
      if (each.nodes || !lost.contains(each.candidate)) continue;
      moving.push_back({each.candidate, lost[each.candidate]});
      if (each.candidate->makes_local_volume) {
        unknown.insert(fmt::format("whether {} can reach the volume that was made for it",
                                   qualified_name(each.candidate->object().metadata())));
      }
    }
    return moving;
  }

  const Successors& successors_of(const ClusterNode& node) {
    const auto [entry, added] = successors_.try_emplace(&node);
    Successors& successors = entry->second;
    if (!added) return successors;
    successors = successors_of_lost(placed_.simulation, node);
    ended.insert(successors.ended.begin(), successors.ended.end());
    for (const Caveat& each : successors.caveats.all()) {
      if (each.is_doubt()) unknown.insert(each.text);
    }
    return successors;
  }

  const Placing& placed_;
  const std::vector<Replicas>& planned_;
  std::map<const ClusterNode*, Successors> successors_;
};

}  // namespace

void find_worst_loss(const Placing& placed, const std::vector<Replicas>& all, const PlanQuery& query, Caveats& caveats,
                     v1::Plan& plan) {
  // A trial may look at every node.
  constexpr std::size_t kMostNodesInTrials = 250'000;
  const Cluster& cluster = placed.simulation.view().cluster;
  const Nodes& nodes = cluster.nodes();
  const std::size_t most = kMostNodesInTrials / std::clamp<std::size_t>(nodes.size(), 500, 5000);
  const std::size_t count = std::min(static_cast<std::size_t>(query.lose), nodes.size());
  std::vector<Loss> losses =
      count > 0 ? combinations_of(nodes, count, most) : losses_by_label(cluster, query.lose_label);
  const bool exhaustive = losses.size() <= most;
  if (!exhaustive && count > 0) losses = likely_losses(nodes, placed, count);
  losses.resize(std::min(losses.size(), most));
  if (losses.empty()) return;

  LossTrials trials(placed, all);
  const auto badness = [](const Aftermath& each) { return std::tuple(each.stranded, each.packed, each.loss.moved()); };
  Aftermath worst;
  std::size_t worst_index = 0;
  for (std::size_t index = 0; index < losses.size(); ++index) {
    if (query.progress) query.progress(fmt::format("Trying loss {} of {}", index + 1, losses.size()));
    Aftermath after = trials.run(losses[index], losses[index].domain.has_value());
    if (index > 0 && badness(after) <= badness(worst)) continue;
    worst = std::move(after);
    worst_index = index;
  }
  if (worst.stranded > 0 && count > 0) worst = trials.run(losses[worst_index], true);
  *plan.mutable_loss() = worst.loss;
  plan.mutable_loss()->set_tried(static_cast<int>(losses.size()));
  plan.mutable_loss()->set_exhaustive(exhaustive);
  if (!trials.unknown.empty())
    caveats.doubt("after a loss: " + join_some({trials.unknown.begin(), trials.unknown.end()}, 5));
  if (!exhaustive) {
    caveats.add(Caveat::assumed(
        "no other loss is worse",
        fmt::format("every loss: there are too many, so the {} that are likeliest to hurt were tried", losses.size())));
  }
  if (worst.packed) {
    plan.set_order_matters(true);
    plan.add_warnings("After that loss, order matters: the pods fit only when packed, and the scheduler spreads them.");
  }
  if (!trials.ended.empty())
    plan.add_warnings(fmt::format("Nothing would start {} on another node.",
                                  join_some({trials.ended.begin(), trials.ended.end()}, 5)));
}

}  // namespace headroom

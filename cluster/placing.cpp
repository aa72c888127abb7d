#include "cluster/placing.h"

#include <numeric>

#include "analysis/admission/wording.h"
#include "base/units.h"

namespace headroom {
namespace {

using Strategy = Simulation::Strategy;

// One pass over all the pods.
class Attempt {
 public:
  Attempt(const Simulation& start, const std::vector<Replicas>& all, Strategy strategy, const OnProgress& progress)
      : placing_{start, std::vector<Placing::Outcome>(all.size()), 0, strategy == Strategy::kPack},
        all_(all),
        strategy_(strategy),
        progress_(progress) {}

  Placing run(const std::vector<std::size_t>& order) && {
    for (const std::size_t index : order) {
      if (all_[index].nodes) place_daemons(all_[index], placing_.outcomes[index]);
    }
    // A pod that waits is tried again once others have their places.
    for (int before = -1; std::exchange(before, placed_) < placed_;) {
      for (const std::size_t index : order) {
        Placing::Outcome& outcome = placing_.outcomes[index];
        while (!all_[index].nodes && std::ssize(outcome.nodes) < all_[index].count && place_one(all_[index], outcome)) {
          if (++placed_ % 100 == 0 && progress_) progress_(fmt::format("Placing pods: {} so far", placed_));
        }
      }
    }
    for (const std::size_t index : order)
      placing_.stranded += all_[index].count - static_cast<int>(placing_.outcomes[index].nodes.size());
    return std::move(placing_);
  }

 private:
  void place_daemons(const Replicas& daemons, Placing::Outcome& outcome) {
    for (const NodeWithReport* node : *daemons.nodes) {
      NodeChoice choice = placing_.simulation.place_on(*daemons.candidate, *node);
      if (choice.node != nullptr) outcome.nodes.push_back(node);
      std::ranges::move(choice.refusals, std::back_inserter(outcome.refusals));
      outcome.doubtful = outcome.doubtful || choice.doubtful;
    }
    for (const StoredPod* source : daemons.sources) placing_.simulation.remove_pod(*source);
  }

  // Nodes only fill up, so where the filters of single nodes refused a pod everywhere, they refuse its like too.
  NodeChoice choose(const Candidate& candidate, bool avoids_risks) {
    if (const auto known = hopeless_.empty() ? hopeless_.end() : hopeless_.find(candidate.filtered.key());
        known != hopeless_.end())
      return known->second;
    NodeChoice choice = placing_.simulation.place(candidate, strategy_, avoids_risks);
    const auto is_of_one_node = [](const auto& refusal) {
      const auto* filtered = std::get_if<reason::Filtered>(&refusal.first);
      return filtered != nullptr && Filter::of(*filtered).refuses != nullptr;
    };
    if (choice.node == nullptr && std::ranges::all_of(choice.refusals, is_of_one_node))
      hopeless_.emplace(candidate.filtered.key(), choice);
    return choice;
  }

  bool place_one(const Replicas& replicas, Placing::Outcome& outcome) {
    NodeChoice choice = choose(*replicas.candidate, replicas.risks != Replicas::Risks::kIgnored && !outcome.risk_run);
    if (choice.node == nullptr && choice.risk && replicas.risks == Replicas::Risks::kAvoided) {
      outcome.risk_run = choice.risk;
      choice = choose(*replicas.candidate, false);
    }
    outcome.refusals = std::move(choice.refusals);
    outcome.doubtful = choice.doubtful;
    if (choice.node == nullptr) return false;
    outcome.nodes.push_back(choice.node);
    if (choice.rejecting) outcome.rejecting = choice.rejecting;
    if (outcome.nodes.size() > replicas.sources.size()) return true;
    const StoredPod& source = *replicas.sources[outcome.nodes.size() - 1];
    placing_.simulation.remove_pod(source);
    if (placing_.simulation.is_target(*source.cluster_node)) hopeless_.clear();
    return true;
  }

  Placing placing_;
  const std::vector<Replicas>& all_;
  Strategy strategy_;
  const OnProgress& progress_;
  int placed_ = 0;
  std::unordered_map<std::string, NodeChoice> hopeless_;
};

// Packing makes room, which is no help to a pod that lacks none. Only neighbours may change with another order.
bool is_beyond_packing(const Placing::Outcome& outcome, bool counts_on_order) {
  return !outcome.refusals.empty() && std::ranges::all_of(outcome.refusals, [&](const auto& refusal) {
    const auto* filtered = std::get_if<reason::Filtered>(&refusal.first);
    return filtered != nullptr && filtered->rule->scope != reason::Filtered::Scope::kLoad &&
           (!counts_on_order || filtered->is_about_node());
  });
}

}  // namespace

std::vector<std::size_t> largest_first(const std::vector<Replicas>& all) {
  std::vector<std::tuple<bool, bool, Quantity, Quantity, std::optional<std::int64_t>>> sizes;
  sizes.reserve(all.size());
  for (const Replicas& each : all) {
    const PodDemand& demand = each.candidate->demand;
    sizes.emplace_back(each.nodes.has_value(), attracting_terms(*demand.pod.object).empty(), demand.requests[kCpu],
                       demand.requests[kMemory], demand.disk.writes);
  }
  std::vector<std::size_t> order(all.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, [&](std::size_t left, std::size_t right) { return sizes[left] > sizes[right]; });
  return order;
}

Placing place_in_order(const Simulation& start, const std::vector<Replicas>& all, const std::vector<std::size_t>& order,
                       Strategy strategy) {
  return Attempt(start, all, strategy, {}).run(order);
}

Placing place_together(const Simulation& start, const std::vector<Replicas>& all, const OnProgress& progress) {
  // Each round can cost as much as the first placing, and seldom helps where many pods are stranded.
  constexpr int kMostRounds = 4;
  constexpr int kFewStranded = 20;
  std::vector<std::size_t> order = largest_first(all);
  Placing spread = Attempt(start, all, Strategy::kSpread, progress).run(order);
  const auto is_hopeless = [&](const Placing::Outcome& each) {
    return is_beyond_packing(each, spread.stranded <= kFewStranded);
  };
  if (spread.stranded == 0 || all.size() == 1 || std::ranges::any_of(spread.outcomes, is_hopeless)) return spread;
  // A pod that could go anywhere may have taken the only room of another, so the stranded then choose first.
  for (int round = 0; round < kMostRounds; ++round) {
    Placing packed = Attempt(start, all, Strategy::kPack, progress).run(order);
    if (packed.stranded == 0) return packed;
    const auto is_stranded = [&](std::size_t index) {
      return std::ssize(packed.outcomes[index].nodes) < all[index].count;
    };
    if (is_stranded(order.front()) || (round > 0 && packed.stranded > kFewStranded)) break;
    std::ranges::stable_partition(order, is_stranded);
  }
  return spread;
}

std::vector<std::pair<std::string, std::string>> Placing::Outcome::obstacles() const {
  std::map<std::pair<std::string, std::string>, int> counts;
  for (const auto& [reason, count] : refusals) {
    const ReasonText text = text_of(reason);
    counts[{text.code, text.with_advice()}] += count;
  }
  std::multimap<int, std::pair<std::string, std::string>, std::greater<>> ordered;
  for (const auto& [why, count] : counts)
    ordered.emplace(count, std::pair(why.first, fmt::format("{} {}", count_of(count, "node"), why.second)));
  std::vector<std::pair<std::string, std::string>> all;
  all.reserve(ordered.size());
  for (auto& [count, obstacle] : ordered) all.push_back(std::move(obstacle));
  return all;
}

void note_caveats(const Placing& placing, const std::vector<Replicas>& all, Caveats& caveats) {
  std::set<std::string> unreported;
  for (const Placing::Outcome& outcome : placing.outcomes) {
    for (const NodeWithReport* node : outcome.nodes) {
      if (!node->kubelet_known) unreported.insert(node->name());
    }
  }
  if (!unreported.empty()) caveats.add(without_agents({unreported.begin(), unreported.end()}));
  for (const Replicas& each : all)
    caveats.add(each.candidate->caveats, qualified_name(each.candidate->object().metadata()));
  placing.simulation.view().cluster.note_unlisted("nodemaintenances", caveats);
}

}  // namespace headroom

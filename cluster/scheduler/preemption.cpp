#include "cluster/scheduler/preemption.h"

#include "base/units.h"
#include "model/selectors.h"

namespace headroom {
namespace {

// The scheduler stops looking once it has this many nodes.
constexpr int kEnoughNodes = 100;

struct Victim {
  const StoredPod* pod = nullptr;
  Instant started;
  bool breaks_budget = false;
};

// The most important first, and before them those that their budgets would not let go.
std::vector<Victim> possible_victims(const Simulation& simulation, const ClusterNode& node, int priority) {
  std::vector<Victim> victims;
  for (const StoredPod* pod : node.pods) {
    if (pod->group != nullptr && pod->priority < priority && simulation.is_present(*pod))
      victims.push_back({pod, parse_instant(pod->object().status().start_time()).value_or(Instant::max())});
  }
  std::ranges::stable_sort(
      victims, {}, [](const Victim& each) { return std::pair(-std::int64_t{each.pod->priority}, each.started); });
  std::map<const internal::v1::DisruptionBudget*, int> used;
  for (Victim& victim : victims) {
    const v1::ObjectMeta& metadata = victim.pod->group->sample.metadata();
    for (const auto& budget : simulation.view().cluster.ns(metadata.namespace_()).budgets) {
      const v1::LabelSelector& selector = budget.spec().selector();
      const bool guards =
          selector.ByteSizeLong() > 0 && !metadata.labels().empty() && selects(selector, metadata.labels());
      if (guards && ++used[&budget] > budget.status().disruptions_allowed()) victim.breaks_budget = true;
    }
  }
  std::ranges::stable_partition(victims, &Victim::breaks_budget);
  return victims;
}

// All are taken away, and then each comes back if the pod still fits. Empty if that does not help.
std::vector<Victim> victims_on(Simulation& simulation, const Candidate& candidate, const NodeWithReport& node) {
  const auto fits = [&] { return simulation.filter(candidate, node, simulation.neighbours_of(candidate)).empty(); };
  const std::vector<Victim> all = possible_victims(simulation, *node.cluster_node, priority_of(candidate.object()));
  for (const Victim& each : all) simulation.remove_pod(*each.pod);
  std::vector<Victim> victims;
  for (const bool helps = fits(); const Victim& each : all) {
    simulation.restore_pod(*each.pod);
    if (!helps || fits()) continue;
    simulation.remove_pod(*each.pod);
    victims.push_back(each);
  }
  for (const Victim& each : victims) simulation.restore_pod(*each.pod);
  return victims;
}

// The scheduler picks the node for which this is least.
auto harm_of(const std::vector<Victim>& victims) {
  const int top = std::ranges::max(victims, {}, [](const Victim& each) { return each.pod->priority; }).pod->priority;
  std::int64_t sum = 0;
  Instant oldest = Instant::max();
  for (const Victim& each : victims) {
    sum += each.pod->priority + (std::int64_t{1} << 31);
    if (each.pod->priority == top) oldest = std::min(oldest, each.started);
  }
  return std::tuple(std::ranges::count_if(victims, &Victim::breaks_budget), top, sum, victims.size(),
                    -unix_seconds(oldest));
}

}  // namespace

std::vector<std::string> Preemption::victim_names() const {
  std::vector<std::string> names;
  names.reserve(victims.size());
  for (const StoredPod* each : victims) names.push_back(qualified_name(each->object().metadata()));
  return names;
}

std::optional<Preemption> find_preemption(const Simulation& start, const Candidate& candidate) {
  const v1::Pod& pod = candidate.object();
  // A pod that names its node never meets the scheduler.
  if (pod.spec().preemption_policy() == "Never" || !candidate.filtered.pod.spec().node_name().empty() ||
      priority_of(pod) <= start.view().cluster.lowest_priority() || !candidate.refusals.empty())
    return std::nullopt;
  std::vector<const NodeWithReport*> nodes;
  for (const Neighbourhood& neighbours = start.neighbours_of(candidate);
       const NodeWithReport& node : start.view().nodes) {
    if (!start.is_target(*node.cluster_node)) continue;
    const std::vector<reason::Filtered> refusals = start.filter(candidate, node, neighbours);
    if (refusals.empty()) return std::nullopt;
    if (std::ranges::none_of(refusals, &reason::Filtered::is_about_node)) nodes.push_back(&node);
  }
  Simulation simulation = start;
  Preemption best;
  std::vector<Victim> least;
  int harmless = 0;
  for (auto node = nodes.begin(); node != nodes.end() && harmless < kEnoughNodes; ++node) {
    std::vector<Victim> victims = victims_on(simulation, candidate, **node);
    if (victims.empty()) continue;
    if (std::ranges::none_of(victims, &Victim::breaks_budget)) ++harmless;
    if (!least.empty() && harm_of(victims) >= harm_of(least)) continue;
    best.node = *node;
    least = std::move(victims);
  }
  for (const Victim& each : least) best.victims.push_back(each.pod);
  return least.empty() ? std::nullopt : std::optional(best);
}

}  // namespace headroom

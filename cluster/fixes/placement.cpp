#include "cluster/fixes/placement.h"

#include <deque>

#include "analysis/admission/wording.h"
#include "base/units.h"
#include "cluster/scheduler/witness.h"

namespace headroom {
namespace {

constexpr std::size_t kMostNodes = 4;
constexpr int kMostCountedReplicas = 50;

// Only what a drop-in of Headroom's own does to the Node.
void apply_drop_in(const JsonValue& settings, v1::Node& node) {
  StringMap& allocatable = *node.mutable_status()->mutable_allocatable();
  if (settings.contains("maxPods")) allocatable[std::string(kPods)] = settings["maxPods"].dump();
  if (settings.contains("systemReserved"))
    allocatable[std::string(kCpu)] =
        (Quantity::parse(lookup(allocatable, kCpu)).value_or(Quantity()) - Quantity::from_value(1)).str();
  for (const char* label : {"cpumanager", "kubevirt.io/cpumanager"}) {
    if (settings.contains("cpuManagerPolicy")) (*node.mutable_metadata()->mutable_labels())[label] = "true";
  }
}

const StoredPod* find_pod(const Cluster& cluster, const v1::Edit& edit) {
  for (const PodGroup* group : cluster.ns(edit.namespace_()).groups) {
    for (const StoredPod* pod : group->members) {
      if (pod->object().metadata().name() == edit.name()) return pod;
    }
  }
  return nullptr;
}

// One pod on one node, after some edits.
class PlacementTrial {
 public:
  PlacementTrial(Simulation start, const UnplacedPod& pod, const NodeWithReport& node)
      : simulation_(std::move(start)), pod_(pod), node_(node), stated_(pod.stated) {}

  Trial run(const std::vector<v1::Edit>& edits) && {
    if (!apply(edits)) return {};
    const Candidate& candidate = candidates_.emplace_back(cluster(), stated_, pod_.origin, pod_.writes);
    Admission admission = simulation_.judge(candidate, node_, simulation_.neighbours_of(candidate));
    pass_over_absent_sources(admission);
    if (admission.verdict() != Verdict::kFits) return {.remedies = remedies(candidate, admission)};
    simulation_.bind(candidate, node_);
    if (!std::ranges::all_of(waiting_, [&](const Candidate* each) { return restart(*each); })) return {};
    Trial trial{.passes = true, .side_effects = std::move(restarts_)};
    int placed = 1;
    const int counted = std::min(pod_.replicas, kMostCountedReplicas);
    while (placed < counted && simulation_.place(candidate, Simulation::Strategy::kSpread, true).node != nullptr)
      ++placed;
    if (placed < counted)
      trial.side_effects.push_back(
          fmt::format("That makes room for only {} of {}.", placed, count_of(pod_.replicas, "pod")));
    return trial;
  }

 private:
  const Cluster& cluster() const { return simulation_.view().cluster; }

  bool restart(const Candidate& successor) {
    const NodeWithReport* target = simulation_.place(successor, Simulation::Strategy::kSpread, true).node;
    if (target == nullptr) return false;
    restarts_.push_back(fmt::format("{} restarts, and there is room for it on {}.",
                                    qualified_name(successor.object().metadata()), target->name()));
    return true;
  }

  // A replacement is scheduled while the evicted pod still stops, so it may take the room that was to be freed.
  void evict(const StoredPod& pod) {
    const Candidate& successor = candidates_.emplace_back(cluster(), pod.object(), Origin::kSuccessor);
    if (!restart(successor)) waiting_.push_back(&successor);
    simulation_.remove_pod(pod);
  }

  Status apply(const std::vector<v1::Edit>& edits) {
    if (pod_.owner) HEADROOM_TRY(pod_.owner->apply(edits, stated_));
    for (const v1::Edit& edit : edits) {
      if (edit.evict()) evict(*find_pod(cluster(), edit));
      if (edit.kind() != "Node" && edit.kind() != kKubeletKind) continue;
      v1::Node node = simulation_.current(node_).object();
      node.mutable_metadata()->clear_annotations();
      if (edit.kind() == "Node") HEADROOM_TRY(apply_patch(edit, node));
      if (edit.kind() == kKubeletKind) apply_drop_in(JsonValue::parse(edit.patch()), node);
      const auto parsed = Node::parse(std::move(node));
      if (!parsed) return parsed.error();
      simulation_.edit(node_, *parsed);
    }
    return {};
  }

  // The scheduler's refusals come first, since the kubelet never sees a pod that it refuses.
  std::vector<Remedy> remedies(const Candidate& candidate, const Admission& admission) const {
    const PodOwner* owner = pod_.owner ? &*pod_.owner : nullptr;
    if (const reason::Filtered* why = admission.filtered()) {
      const auto find = Filter::of(*why).remedies;
      return find == nullptr ? std::vector<Remedy>()
                             : find({simulation_, candidate, node_, true, &stated_, owner}, why->subject);
    }
    if (owner == nullptr) return {};
    return remedies_for(admission.reasons().front(), *owner, stated_, simulation_.current(node_).capacity,
                        candidate.demand);
  }

  std::deque<Candidate> candidates_;
  Simulation simulation_;
  const UnplacedPod& pod_;
  const NodeWithReport& node_;
  v1::Pod stated_;
  std::vector<const Candidate*> waiting_;  // the replacements that have no place until their pods are gone
  std::vector<std::string> restarts_;
};

// For each set of refusals that edits might answer, the emptiest node that has it. The shortest sets come first.
std::vector<const NodeWithReport*> nearest_nodes(const Simulation& start, const Candidate& candidate) {
  std::map<std::vector<reason::Filtered>, std::vector<const NodeWithReport*>> by_refusals;
  const Neighbourhood& neighbours = start.neighbours_of(candidate);
  for (const NodeWithReport& node : start.view().nodes) {
    if (!start.is_target(*node.cluster_node)) continue;
    const std::vector<reason::Filtered> refusals = start.filter(candidate, node, neighbours);
    if (std::ranges::all_of(refusals, [](const auto& each) { return Filter::of(each).remedies != nullptr; }))
      by_refusals[refusals].push_back(&node);
  }
  // A second node of one set has other pods to move, and other figures.
  std::multimap<std::pair<std::size_t, std::size_t>, const NodeWithReport*> ranked;
  for (const auto& [refusals, nodes] : by_refusals) {
    for (std::size_t index = 0; index < std::min(nodes.size(), kMostNodes); ++index)
      ranked.emplace(std::pair(index, refusals.size()), nodes[index]);
  }
  std::vector<const NodeWithReport*> nearest;
  for (auto each = ranked.begin(); each != ranked.end() && nearest.size() < kMostNodes; ++each)
    nearest.push_back(each->second);
  return nearest;
}

}  // namespace

std::vector<v1::Fix> fixes_for_placement(const Simulation& start, const UnplacedPod& pod) {
  const Candidate candidate(start.view().cluster, pod.stated, pod.origin, pod.writes);
  std::vector<Ask> questions;
  std::optional<std::string> phantoms;
  for (const NodeWithReport* node : nearest_nodes(start, candidate)) {
    questions.emplace_back(
        [&, node](const std::vector<v1::Edit>& edits) { return PlacementTrial(start, pod, *node).run(edits); });
    const std::vector<reason::Filtered> refusals = start.filter(candidate, *node, start.neighbours_of(candidate));
    if (phantoms || refusals.size() != 1 || refusals[0].subject != kCpu) continue;
    if (const auto advice = phantom_advice(start.current(*node).capacity, candidate.demand))
      phantoms = fmt::format("{} They are on {}.", *advice, node->name());
  }
  return led_by(phantoms, find_fixes(questions));
}

std::vector<v1::Fix> fixes_on_node(const Simulation& start, const UnplacedPod& pod, const NodeWithReport& node) {
  return find_fixes({[&](const std::vector<v1::Edit>& edits) { return PlacementTrial(start, pod, node).run(edits); }});
}

}  // namespace headroom

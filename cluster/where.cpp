#include "cluster/where.h"

#include "analysis/admission/fit.h"
#include "analysis/admission/wording.h"
#include "base/text.h"
#include "cluster/scheduler/preemption.h"
#include "cluster/scheduler/witness.h"

namespace headroom {
namespace {

// Beyond the first of each group, only this many nodes name the pods that hold what is wanted.
constexpr int kMostNodesWithHolders = 20;

struct Judged {
  const NodeWithReport* node = nullptr;
  Admission admission;
};

int rank_of(Verdict verdict) {
  constexpr std::array kBestFirst{Verdict::kFits, Verdict::kAtRisk, Verdict::kUnknown, Verdict::kRejected};
  return static_cast<int>(std::ranges::find(kBestFirst, verdict) - kBestFirst.begin());
}

// What the node is says more than what it holds. No kubelet has seen a pod that is pending, so the scheduler's reason
// leads there too.
const Reason& leading_reason(const Admission& admission, Origin origin) {
  const reason::Filtered* first = admission.filtered();
  if (first == nullptr || (!first->is_about_node() && origin != Origin::kPending)) return admission.reasons().front();
  return *std::ranges::find_if(admission.refusals,
                               [](const Reason& each) { return std::holds_alternative<reason::Filtered>(each); });
}

// Writes each node's row, and gathers the nodes that do not fit into groups.
class Listing {
 public:
  Listing(const Simulation& simulation, const Candidate& candidate, Origin origin, Places& places)
      : simulation_(simulation), candidate_(candidate), origin_(origin), places_(places) {}

  void add(const Judged& judged) {
    const auto& [node, admission] = judged;
    v1::Where::Node& row = *places_.where.add_nodes();
    row.set_name(node->name());
    row.set_verdict(public_verdict(admission.verdict()));
    for (const auto& [container, place] : admission.placement) {
      if (admission.admitted() && !place.cpus.empty()) (*row.mutable_cpus())[container] = place.cpus.str();
    }
    if (admission.reasons().empty()) return;
    v1::Where::Group& group = group_of(judged);
    group.add_nodes(node->name());
    const bool first = group.nodes_size() == 1;
    const Inquiry inquiry{simulation_, candidate_, *node, first || ++described_ <= kMostNodesWithHolders};
    for (const Reason& each : distinct_reasons(admission)) {
      v1::Fit::Reason& reason = *row.add_reasons();
      reason.set_code(text_of(each).code);
      reason.set_message(witness_of(each, inquiry));
      if (first && std::ranges::count(group.evidence(), reason.message()) == 0) group.add_evidence(reason.message());
    }
  }

 private:
  v1::Where::Group& group_of(const Judged& judged) {
    const Reason& reason = leading_reason(judged.admission, origin_);
    const ReasonText text = text_of(reason);
    const auto [entry, added] = index_.try_emplace({judged.admission.verdict(), text.brief}, places_.groups.size());
    if (!added) return places_.groups[entry->second].group;
    v1::Where::Group& group = places_.groups.emplace_back(NodeGroup{reason}).group;
    group.set_verdict(public_verdict(judged.admission.verdict()));
    group.set_code(text.code);
    group.set_message(text.brief);
    // The kubelet's reason comes with the more exact advice.
    const Reason& advising = leading_reason(judged.admission, Origin::kManifest);
    if (const std::string fix = explain_reason(advising, judged.node->capacity, candidate_.demand).fix; !fix.empty())
      group.set_fix(fix);
    return group;
  }

  const Simulation& simulation_;
  const Candidate& candidate_;
  Origin origin_;
  Places& places_;
  std::map<std::pair<Verdict, std::string>, std::size_t> index_;
  int described_ = 0;
};

void add_preemption(const Simulation& simulation, const Candidate& candidate, std::vector<Judged>& all,
                    v1::Where& where, Caveats& caveats) {
  const auto preemption = find_preemption(simulation, candidate);
  if (!preemption) return;
  const std::vector<std::string> victims = preemption->victim_names();
  Admission admission{.doubts = candidate.doubts, .risks = {reason::Preempts{victims}}};
  admission.doubts.insert(admission.doubts.end(), preemption->node->doubts.begin(), preemption->node->doubts.end());
  if (admission.admitted()) {
    where.mutable_preemption()->set_node(preemption->node->name());
    where.mutable_preemption()->mutable_victims()->Assign(victims.begin(), victims.end());
  }
  std::ranges::find(all, preemption->node, &Judged::node)->admission = std::move(admission);
  if (!simulation.view().cluster.has_read("poddisruptionbudgets"))
    caveats.aside(simulation.view().cluster.lacks("poddisruptionbudgets").text);
}

void count_replicas(Simulation simulation, const Candidate& candidate, const std::vector<Judged>& all,
                    v1::Where& where) {
  const std::map<const NodeWithReport*, int> by_node = simulation.place_replicas(candidate, kMostReplicas);
  for (int index = 0; index < where.nodes_size(); ++index) {
    const auto found = by_node.find(all[static_cast<std::size_t>(index)].node);
    if (found == by_node.end()) continue;
    where.mutable_nodes(index)->set_replicas(found->second);
    where.set_replicas(where.replicas() + found->second);
  }
}

}  // namespace

Places find_places(const ClusterView& view, const UnplacedPod& pod, const v1::LabelSelector& targets, Caveats caveats) {
  Places places;
  v1::Where& where = places.where;
  const Cluster& cluster = view.cluster;
  where.set_pod(qualified_name(pod.stated.metadata()));
  for (const std::string& why : cluster.unreadable) caveats.doubt(why);
  if (!caveats.doubted() && !cluster.has_read("nodes")) caveats.doubt("no Nodes were listed");
  if (caveats.doubted()) {
    caveats.write(where);
    where.set_verdict(public_verdict(conclude({.doubted = true})));
    return places;
  }
  UnplacedPod sized = pod;
  if (const auto bytes = view.source_disk_bytes(pod.stated)) sized.writes = std::max(sized.writes, bytes);
  const Candidate candidate(cluster, pod.stated, pod.origin, sized.writes);
  FilterCache filters;
  const Simulation simulation(view, targets, filters);
  std::vector<Judged> all;
  for (const Neighbourhood& neighbours = simulation.neighbours_of(candidate); const NodeWithReport& node : view.nodes) {
    if (simulation.is_target(*node.cluster_node)) all.push_back({&node, simulation.judge(candidate, node, neighbours)});
  }
  add_preemption(simulation, candidate, all, where, caveats);
  std::ranges::stable_sort(all, {}, [](const Judged& each) { return rank_of(each.admission.verdict()); });

  std::set<Verdict> verdicts;
  std::vector<std::string> unreported;
  Listing listing(simulation, candidate, pod.origin, places);
  for (const Judged& each : all) {
    listing.add(each);
    verdicts.insert(each.admission.verdict());
    if (!each.node->kubelet_known && each.admission.admitted()) unreported.push_back(each.node->name());
  }
  std::ranges::stable_sort(places.groups, std::greater(),
                           [](const NodeGroup& each) { return each.group.nodes_size(); });
  for (const NodeGroup& each : places.groups) *where.add_groups() = each.group;

  const bool fits = verdicts.contains(Verdict::kFits);
  if (!unreported.empty()) caveats.add(without_agents(unreported));
  caveats.add(candidate.caveats);
  if (fits) cluster.note_unlisted("nodemaintenances", caveats);
  for (const std::string& note : cluster.notes) caveats.aside(note);
  caveats.aside("quotas, which `headroom plan` checks, and admission webhooks");
  caveats.write(where);
  verdicts.erase(Verdict::kRejected);
  const Verdict verdict = conclude({.refused = verdicts.empty(),
                                    .doubted = caveats.doubted() || (!fits && verdicts.contains(Verdict::kUnknown)),
                                    .at_risk = !fits});
  where.set_verdict(public_verdict(verdict));
  if (verdict == Verdict::kUnknown) return places;
  where.set_replicas(0);
  if (fits) count_replicas(simulation, candidate, all, where);
  for (v1::Fix& fix : fits ? std::vector<v1::Fix>() : fixes_for_placement(simulation, sized))
    *where.add_fixes() = std::move(fix);
  return places;
}

Verdict verdict_on_replicas(const v1::Where& where) {
  const bool short_of_room =
      where.has_replicas() && where.replicas() < std::min(where.wanted_replicas(), kMostReplicas);
  return conclude({.refused = where.verdict() == v1::Fit::REJECTED,
                   .doubted = where.verdict() == v1::Fit::UNKNOWN,
                   .at_risk = where.verdict() == v1::Fit::AT_RISK || short_of_room});
}

}  // namespace headroom

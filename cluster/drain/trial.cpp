#include "cluster/drain/trial.h"

#include "analysis/admission/wording.h"
#include "cluster/scheduler/filters.h"
#include "model/selectors.h"

namespace headroom {
namespace {

// The cluster itself stays as it was read: only the hosts that take a pod are copied.
class Trial {
 public:
  Trial(const DrainPlan& plan, Strategy strategy)
      : plan_(plan),
        packs_(strategy == Strategy::kPack),
        cordoned_(plan.nodes.begin(), plan.nodes.end()),
        absent_(plan.superseded) {
    // A migration's source runs until its target does.
    for (const Departure& each : plan.departures) {
      if (each.outcome != Departure::EvictionOutcome::kMigrates && each.outcome != Departure::EvictionOutcome::kStuck)
        absent_.insert(each.stored);
    }
  }

  Outcome place(const Departure& departure) {
    const Candidate& candidate = *departure.successor;
    Neighbourhood neighbours(candidate.object(), plan_.cluster, absent_, cordoned_);
    for (const auto& [pod, site] : placed_) neighbours.add(*pod, *site);
    Outcome outcome{&departure};
    const NodeWithReport* best = nullptr;
    const std::vector<NodeWithReport>& hosts = plan_.view.hosts;
    for (std::size_t i = 0; i < hosts.size() && best == nullptr; ++i) {
      const NodeWithReport& host = hosts[packs_ ? hosts.size() - 1 - i : i];
      if (!changed_.contains(&host) && is_target(*host.site) && accepts(host, neighbours, outcome)) best = &host;
    }
    for (const auto& [original, host] : changed_) {
      if ((best == nullptr || merit(host) > merit(*best)) && accepts(host, neighbours, outcome)) best = &host;
    }
    if (best == nullptr) return outcome;
    if (outcome.rejecting && rejecting_merit_ < merit(*best)) outcome.rejecting.reset();
    if (outcome.rejecting) outcome.rejecting->preferred = rejecting_merit_ > merit(*best);
    outcome.host = plan_.view.find(best->site);
    NodeCapacity& capacity = changed_.try_emplace(outcome.host, *outcome.host).first->second.capacity;
    charge(capacity, candidate.demand, admit(capacity, candidate.demand));
    placed_.emplace_back(&candidate.object(), outcome.host->site);
    absent_.insert(departure.stored);
    return outcome;
  }

 private:
  double merit(const NodeWithReport& host) const { return packs_ ? -host.free_share() : host.free_share(); }

  bool is_target(const ClusterNode& site) const {
    return !cordoned_.contains(&site) && selects(plan_.query.targets, site.node->labels());
  }

  bool accepts(const NodeWithReport& host, const Neighbourhood& neighbours, Outcome& outcome) {
    const Candidate& candidate = *outcome.departure->successor;
    const auto refuse = [&](const std::string& reason) { return ++outcome.refusals[reason] == 0; };
    const auto fall_into = [&](const Reason& reason, bool rejects) {
      // Under pressure a node is tainted within seconds, and the scheduler sees that.
      if (!packs_ && !std::holds_alternative<reason::UnderPressure>(reason) &&
          (!outcome.rejecting || merit(host) > rejecting_merit_)) {
        outcome.rejecting = {plan_.view.find(host.site), brief_reason(reason), false, rejects};
        rejecting_merit_ = merit(host);
      }
      return refuse(brief_reason(reason));
    };
    if (const auto objection = filter_node(candidate, host, neighbours)) return refuse(objection->text);
    const Admission admission = admit(host.capacity, candidate.demand, Detail::kVerdict);
    if (!admission.refusals.empty()) return fall_into(admission.refusals.front(), true);
    for (const Reason& doubt : admission.doubts) {
      const auto* gap = std::get_if<Gap>(&doubt);
      if (gap != nullptr ? !gap->failed : host.report == nullptr) continue;
      outcome.doubtful = true;
      return refuse(brief_reason(doubt));
    }
    return outcome.departure->vm == nullptr || admission.risks.empty() || fall_into(admission.risks.front(), false);
  }

  const DrainPlan& plan_;
  bool packs_;
  std::set<const ClusterNode*> cordoned_;
  std::set<const StoredPod*> absent_;
  std::map<const NodeWithReport*, NodeWithReport> changed_;
  std::vector<std::pair<const v1::Pod*, const ClusterNode*>> placed_;
  double rejecting_merit_ = 0;  // for the pod that is being placed
};

}  // namespace

std::vector<Outcome> try_placing(const DrainPlan& plan, const std::vector<const Departure*>& order, Strategy strategy) {
  Trial trial(plan, strategy);
  std::vector<Outcome> outcomes;
  outcomes.reserve(order.size());
  for (const Departure* departure : order) outcomes.push_back(trial.place(*departure));
  // A pod that waits is tried again once others have moved.
  for (bool moved = std::ranges::any_of(outcomes, &Outcome::host); std::exchange(moved, false);) {
    for (Outcome& outcome : outcomes) {
      if (outcome.host != nullptr) continue;
      outcome = trial.place(*outcome.departure);
      moved = moved || outcome.host != nullptr;
    }
  }
  return outcomes;
}

}  // namespace headroom

#include "cluster/simulation.h"

#include "model/selectors.h"

namespace headroom {
namespace {

Admission admit_candidate(const Candidate& candidate, const NodeWithReport& host, Detail detail) {
  Admission admission = admit(host.capacity, candidate.demand, detail);
  admission.doubts.insert(admission.doubts.end(), candidate.doubts.begin(), candidate.doubts.end());
  if (host.missing_pods) admission.doubts.emplace_back(*host.missing_pods);
  return admission;
}

// A node with no agent is judged by what the API shows, and the answer says so.
void pass_over_absent_sources(Admission& admission) {
  std::erase_if(admission.doubts,
                [](const Reason& each) { return std::holds_alternative<Gap>(each) && !std::get<Gap>(each).failed; });
}

}  // namespace

// One pod's way through the nodes.
class Simulation::Search {
 public:
  Search(const Simulation& simulation, const Candidate& candidate, Strategy strategy, bool avoids_risks)
      : simulation_(simulation),
        candidate_(candidate),
        neighbours_(simulation.neighbours_of(candidate)),
        packs_(strategy == Strategy::kPack),
        avoids_risks_(avoids_risks) {}

  NodeChoice run() && {
    const NodeWithReport* best = best_unchanged();
    for (const auto& [original, host] : simulation_.changed_) {
      if ((best == nullptr || merit(host) > merit(*best)) && accepts(host)) best = &host;
    }
    if (best == nullptr) {
      for (const auto& [why, nodes] : filtered_) {
        if (nodes > 0) choice_.refusals.emplace_back(why, nodes);
      }
      return std::move(choice_);
    }
    if (choice_.rejecting && rejecting_merit_ < merit(*best)) choice_.rejecting.reset();
    if (choice_.rejecting) choice_.rejecting->preferred = rejecting_merit_ > merit(*best);
    return {.host = simulation_.view_.find(best->cluster_node), .rejecting = std::move(choice_.rejecting)};
  }

 private:
  double merit(const NodeWithReport& host) const { return packs_ ? -host.free_share : host.free_share; }
  bool is_unchanged_target(const NodeWithReport& host) const {
    return !simulation_.changed_.contains(&host) && simulation_.is_target(*host.cluster_node);
  }

  // Most pods fit on one of the first few nodes, and need no survey of them all.
  const NodeWithReport* best_unchanged() {
    constexpr std::size_t kFirstNodes = 8;
    const std::vector<NodeWithReport>& hosts = simulation_.view_.hosts;
    for (std::size_t i = 0; i < std::min(hosts.size(), kFirstNodes + simulation_.changed_.size()); ++i) {
      const NodeWithReport& host = hosts[packs_ ? hosts.size() - 1 - i : i];
      if (is_unchanged_target(host) && accepts(host)) return &host;
    }
    const FilterCache::Survey& survey = simulation_.survey(candidate_);
    choice_ = {};
    filtered_ = survey.refused;
    const auto leave_out = [&](const NodeWithReport& host) {
      const auto why = filter_node(candidate_, host, simulation_.view_);
      if (why && selects(simulation_.targets_, host.cluster_node->node->labels())) --filtered_[*why];
    };
    for (const auto& [original, host] : simulation_.changed_) leave_out(*original);
    for (const ClusterNode* node : simulation_.cordoned_) leave_out(*simulation_.view_.find(node));
    for (std::size_t i = 0; i < survey.passed.size(); ++i) {
      const NodeWithReport& host = *survey.passed[packs_ ? survey.passed.size() - 1 - i : i];
      if (is_unchanged_target(host) && accepts(host)) return &host;
    }
    return nullptr;
  }

  void refuse_by_report(const NodeWithReport& host, const Reason& reason, bool rejects) {
    choice_.refusals.emplace_back(reason, 1);
    // Under pressure a node is tainted within seconds, and the scheduler sees that.
    if (packs_ || std::holds_alternative<reason::UnderPressure>(reason) ||
        (choice_.rejecting && merit(host) <= rejecting_merit_))
      return;
    choice_.rejecting = {simulation_.view_.find(host.cluster_node), reason, rejects};
    rejecting_merit_ = merit(host);
  }

  bool accepts(const NodeWithReport& host) {
    if (const auto why = simulation_.filter(candidate_, host, neighbours_)) {
      ++filtered_[*why];
      return false;
    }
    Admission admission = admit_candidate(candidate_, host, Detail::kVerdict);
    pass_over_absent_sources(admission);
    if (!admission.refusals.empty()) {
      refuse_by_report(host, admission.refusals.front(), true);
    } else if (!admission.doubts.empty()) {
      choice_.doubtful = true;
      choice_.refusals.emplace_back(admission.doubts.front(), 1);
    } else if (avoids_risks_ && !admission.risks.empty()) {
      choice_.risk = admission.risks.front();
      refuse_by_report(host, admission.risks.front(), false);
    } else {
      return true;
    }
    return false;
  }

  const Simulation& simulation_;
  const Candidate& candidate_;
  Neighbourhood neighbours_;
  bool packs_;
  bool avoids_risks_;
  NodeChoice choice_;
  std::map<reason::Filtered, int> filtered_;
  double rejecting_merit_ = 0;
};

bool Simulation::is_target(const ClusterNode& node) const {
  return !cordoned_.contains(&node) && selects(targets_, node.node->labels());
}

std::vector<const Candidate*> Simulation::lose(const ClusterNode& node) {
  cordon(node);
  absent_.insert(node.pods.begin(), node.pods.end());
  changed_.erase(view_.find(&node));
  std::vector<const Candidate*> lost;
  std::erase_if(placed_, [&](const auto& each) {
    if (each.second == &node) lost.push_back(each.first);
    return each.second == &node;
  });
  return lost;
}

const NodeWithReport& Simulation::current(const NodeWithReport& host) const {
  const auto found = changed_.find(&host);
  return found == changed_.end() ? host : found->second;
}

Neighbourhood Simulation::neighbours_of(const Candidate& candidate) const {
  Neighbourhood neighbours(candidate.object(), view_.cluster, absent_, cordoned_);
  for (const auto& [other, node] : placed_) neighbours.add(other->object(), *node);
  return neighbours;
}

std::vector<reason::Filtered> Simulation::own_refusals(const Candidate& candidate) const {
  std::vector<reason::Filtered> refusals = candidate.refusals;
  const std::string_view space = namespace_of(candidate.object().metadata());
  for (const std::string& claim : candidate.sole_claims) {
    const auto [first, last] = view_.cluster.ns(space).claim_users.equal_range(claim);
    const auto has_it = [&](const auto& other) {
      return namespace_of(other.first->object().metadata()) == space &&
             std::ranges::count(other.first->sole_claims, claim) > 0;
    };
    if (std::any_of(first, last, [&](const auto& user) { return !absent_.contains(user.second); }) ||
        std::ranges::any_of(placed_, has_it))
      refusals.push_back({reason::Filtered::By::kClaimInUse, claim});
  }
  return refusals;
}

std::optional<reason::Filtered> Simulation::filter(const Candidate& candidate, const NodeWithReport& host,
                                                   const Neighbourhood& neighbours) const {
  const auto why = filter_node(candidate, host, view_);
  return why ? why : neighbours.judge(*host.cluster_node);
}

const FilterCache::Survey& Simulation::survey(const Candidate& candidate) const {
  constexpr std::size_t kMostSurveys = 2000;
  if (cache_.surveys_.size() > kMostSurveys) cache_.surveys_.clear();
  const auto [entry, added] = cache_.surveys_.try_emplace(filter_key(candidate));
  if (!added) return entry->second;
  for (const NodeWithReport& host : view_.hosts) {
    if (!selects(targets_, host.cluster_node->node->labels())) continue;
    if (const auto why = filter_node(candidate, host, view_)) {
      ++entry->second.refused[*why];
    } else {
      entry->second.passed.push_back(&host);
    }
  }
  return entry->second;
}

Admission Simulation::judge(const Candidate& candidate, const NodeWithReport& host,
                            const Neighbourhood& neighbours) const {
  const std::vector<reason::Filtered> own = own_refusals(candidate);
  const auto why = filter(candidate, current(host), neighbours);
  Admission admission =
      admit_candidate(candidate, current(host), why || !own.empty() ? Detail::kVerdict : Detail::kPlacement);
  admission.refusals.insert(admission.refusals.begin(), own.begin(), own.end());
  if (why) admission.refusals.emplace_back(*why);
  return admission;
}

void Simulation::bind(const Candidate& candidate, const NodeWithReport& host) {
  NodeWithReport& own = changed_.try_emplace(&host, host).first->second;
  charge(own.capacity, candidate.demand, admit(own.capacity, candidate.demand));
  own.weigh();
  for (const Attachment& each : candidate.attachments) {
    if (each.second.empty() || std::ranges::count(own.attachments, each) == 0) own.attachments.push_back(each);
  }
  placed_.emplace_back(&candidate, host.cluster_node);
}

NodeChoice Simulation::place(const Candidate& candidate, Strategy strategy, bool avoids_risks) {
  if (const std::vector<reason::Filtered> own = own_refusals(candidate); !own.empty()) {
    const auto nodes =
        std::ranges::count_if(view_.hosts, [&](const NodeWithReport& each) { return is_target(*each.cluster_node); });
    return {.refusals = {{own.front(), static_cast<int>(nodes)}}};
  }
  NodeChoice choice = Search(*this, candidate, strategy, avoids_risks).run();
  if (choice.host != nullptr) bind(candidate, *choice.host);
  return choice;
}

std::vector<NodeChoice> Simulation::place_on(const Candidate& candidate,
                                             const std::vector<const NodeWithReport*>& hosts) {
  Neighbourhood neighbours = neighbours_of(candidate);
  std::vector<NodeChoice> choices;
  for (const NodeWithReport* host : hosts) {
    Admission admission = judge(candidate, *host, neighbours);
    pass_over_absent_sources(admission);
    if (!admission.admitted()) {
      choices.push_back({.refusals = {{admission.reasons().front(), 1}}, .doubtful = admission.refusals.empty()});
      continue;
    }
    bind(candidate, *host);
    neighbours.add(candidate.object(), *host->cluster_node);
    choices.push_back({.host = host});
  }
  return choices;
}

// One to each node in turn, since a pod may have to wait for its like to reach another domain.
int Simulation::place_replicas(const Candidate& candidate, int most) {
  Neighbourhood neighbours = neighbours_of(candidate);
  std::vector<const NodeWithReport*> open = survey(candidate).passed;
  int replicas = 0;
  for (int before = -1; replicas > before;) {
    before = replicas;
    std::erase_if(open, [&](const NodeWithReport* host) {
      if (replicas == most || !is_target(*host->cluster_node)) return true;
      const Admission admission = judge(candidate, *host, neighbours);
      if (admission.verdict() != Verdict::kFits)
        return admission.filtered() == nullptr || !admission.filtered()->is_about_neighbours();
      bind(candidate, *host);
      neighbours.add(candidate.object(), *host->cluster_node);
      ++replicas;
      return false;
    });
  }
  return replicas;
}

}  // namespace headroom

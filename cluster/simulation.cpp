#include "cluster/simulation.h"

#include <span>

#include "model/selectors.h"

namespace headroom {
namespace {

constexpr std::size_t kMostCached = 20'000;
constexpr std::size_t kMostSurveys = 2000;
// Most pods fit on one of the first few nodes, and need no look at them all.
constexpr std::size_t kFirstNodes = 8;

Admission admit_candidate(const Candidate& candidate, const NodeWithReport& node, Detail detail) {
  Admission admission = admit(node.capacity, candidate.demand, detail);
  admission.doubts.insert(admission.doubts.end(), candidate.doubts.begin(), candidate.doubts.end());
  admission.doubts.insert(admission.doubts.end(), node.doubts.begin(), node.doubts.end());
  return admission;
}

}  // namespace

void pass_over_absent_sources(Admission& admission) {
  std::erase_if(admission.doubts,
                [](const Reason& each) { return std::holds_alternative<Gap>(each) && !std::get<Gap>(each).failed; });
}

// One pod's way through the nodes, from the best down. It merges two orders: the view's, and that of the changed nodes.
class Simulation::Search {
 public:
  Search(const Simulation& simulation, const Candidate& candidate, Strategy strategy, bool avoids_risks)
      : simulation_(simulation),
        candidate_(candidate),
        neighbours_(simulation.neighbours_of(candidate)),
        packs_(strategy == Strategy::kPack),
        avoids_risks_(avoids_risks) {}

  NodeChoice run() && {
    const auto& changed = simulation_.changed_by_load_;
    const NodeWithReport* best =
        packs_ ? find_best(changed.rbegin(), changed.rend()) : find_best(changed.begin(), changed.end());
    if (by_class_) return {.refusals = {by_class_->begin(), by_class_->end()}};
    if (best == nullptr) {
      count_refusals();
      return std::move(choice_);
    }
    if (choice_.rejecting) choice_.rejecting->preferred = merit(*choice_.rejecting->node) > merit(*best);
    return {.node = best, .rejecting = std::move(choice_.rejecting)};
  }

 private:
  double merit(const NodeWithReport& node) const { return simulation_.current(node).free_share * (packs_ ? -1 : 1); }

  template <class Iterator>
  const NodeWithReport* find_best(Iterator changed, const Iterator& end) {
    const NodeWithReport* unchanged = next_unchanged();
    for (std::size_t asked = 1; unchanged != nullptr || changed != end; ++asked) {
      if (asked == kFirstNodes && is_refused_by_class()) break;
      if (changed != end && (unchanged == nullptr || merit(*changed->second) > merit(*unchanged))) {
        const NodeWithReport* node = (changed++)->second;
        if (simulation_.is_target(*node->cluster_node) && accepts(*node)) return node;
      } else if (accepts(*unchanged)) {
        return unchanged;
      } else {
        unchanged = next_unchanged();
      }
    }
    return nullptr;
  }

  bool is_refused_by_class() {
    if (!simulation_.nodes_.edited.empty()) return false;
    const std::string key = among_neighbours_.empty() ? "" : among_neighbours_.front().second.subject;
    by_class_ = simulation_.classes_for(candidate_, key).all_refuse(neighbours_, simulation_.cordoned_);
    return by_class_.has_value();
  }

  bool is_as_read(const NodeWithReport& node) const {
    return !simulation_.changed_.contains(&node) && !simulation_.nodes_.cordoned.contains(node.cluster_node);
  }

  const NodeWithReport* next_unchanged() {
    const std::vector<NodeWithReport>& nodes = simulation_.view_.nodes;
    const auto at = [&](const auto& list, std::size_t index) -> const auto& {
      return list[packs_ ? list.size() - 1 - index : index];
    };
    std::size_t& passed_over = simulation_.passed_over_.at(packs_ ? 1 : 0);
    while (passed_over < nodes.size() && !is_as_read(at(nodes, passed_over))) ++passed_over;
    if (survey_ == nullptr) {
      for (position_ = std::max(position_, passed_over); position_ < nodes.size() && first_.size() < kFirstNodes;) {
        const NodeWithReport& node = at(nodes, position_++);
        if (is_as_read(node) && simulation_.is_target(*node.cluster_node)) return first_.emplace_back(&node);
      }
      if (position_ == nodes.size()) return nullptr;
      survey_ = &simulation_.survey(candidate_);
      const auto& passed = survey_->passed;
      position_ = static_cast<std::size_t>(packs_ ? passed.end() - std::ranges::lower_bound(passed, first_.back())
                                                  : std::ranges::upper_bound(passed, first_.back()) - passed.begin());
    }
    while (position_ < survey_->passed.size()) {
      if (const NodeWithReport* node = at(survey_->passed, position_++); is_as_read(*node)) return node;
    }
    return nullptr;
  }

  // The survey counts every node as it was read, also those that were asked here or are no targets now.
  void count_refusals() {
    const auto leave_out = [&](const NodeWithReport* node) {
      const auto why = first_refusal(candidate_.filtered, *node);
      if (why && selects(simulation_.targets_, node->parsed().labels())) --filtered_[*why];
    };
    for (const auto& [node, why] : among_neighbours_)
      ++filtered_[first_refusal(candidate_.filtered, *node).value_or(why)];
    if (survey_ != nullptr) {
      for (const auto& [why, nodes] : survey_->refused) filtered_[why] += nodes;
      std::ranges::for_each(first_, leave_out);
      for (const auto& [node, copy] : simulation_.changed_) {
        if (!simulation_.nodes_.cordoned.contains(node->cluster_node)) leave_out(node);
      }
      std::ranges::for_each(simulation_.cordoned_, leave_out);
    }
    for (const auto& [why, nodes] : filtered_) {
      if (nodes > 0) choice_.refusals.emplace_back(why, nodes);
    }
  }

  void refuse_by_report(const NodeWithReport& node, const Reason& reason, bool rejects) {
    choice_.refusals.emplace_back(reason, 1);
    // Under pressure a node is tainted within seconds, and the scheduler sees that.
    if (!packs_ && !choice_.rejecting && !std::holds_alternative<reason::UnderPressure>(reason))
      choice_.rejecting = {&node, reason, rejects};
  }

  bool accepts(const NodeWithReport& node) {
    const NodeWithReport& now = simulation_.current(node);
    if (auto refusals = simulation_.refusals_by_neighbours(candidate_, now, neighbours_); !refusals.empty()) {
      among_neighbours_.emplace_back(&now, std::move(refusals.front()));
      return false;
    }
    if (const auto why = first_refusal(candidate_.filtered, now)) {
      ++filtered_[*why];
      return false;
    }
    Admission admission = admit_candidate(candidate_, now, Detail::kVerdict);
    pass_over_absent_sources(admission);
    if (!admission.refusals.empty()) {
      refuse_by_report(node, admission.refusals.front(), true);
    } else if (!admission.doubts.empty()) {
      choice_.doubtful = true;
      choice_.refusals.emplace_back(admission.doubts.front(), 1);
    } else if (avoids_risks_ && !admission.risks.empty()) {
      choice_.risk = admission.risks.front();
      refuse_by_report(node, admission.risks.front(), false);
    } else {
      return true;
    }
    return false;
  }

  const Simulation& simulation_;
  const Candidate& candidate_;
  const Neighbourhood& neighbours_;
  bool packs_;
  bool avoids_risks_;
  std::vector<const NodeWithReport*> first_;  // the unchanged nodes that were asked before the survey
  const FilterCache::Survey* survey_ = nullptr;
  std::size_t position_ = 0;  // among the view's nodes, and then among the survey's
  NodeChoice choice_;
  std::map<reason::Filtered, int> filtered_;
  std::optional<std::map<reason::Filtered, int>> by_class_;
  // The nodes that neighbours ruled out. Their own filters come first in the count, and run only if that is needed.
  std::vector<std::pair<const NodeWithReport*, reason::Filtered>> among_neighbours_;
};

template <class Change>
void Simulation::change(const NodeWithReport& node, Change apply) {
  NodeWithReport& own = changed_.try_emplace(&node, node).first->second;
  changed_by_load_.erase({-own.free_share, &node});
  apply(own);
  own.weigh();
  if (!nodes_.cordoned.contains(node.cluster_node)) changed_by_load_.emplace(-own.free_share, &node);
}

void Simulation::cordon(const ClusterNode& node) {
  if (!nodes_.cordoned.insert(&node).second) return;
  const NodeWithReport* in_view = cordoned_.emplace_back(view_.find(&node));
  changed_by_load_.erase({-current(*in_view).free_share, in_view});
  followed_.clear();
}

void Simulation::edit(const NodeWithReport& node, const Node& edited) {
  nodes_.edited.insert_or_assign(node.cluster_node, edited);
  followed_.clear();
  change(node, [&](NodeWithReport& own) {
    own.capacity.node = edited;
    own.capacity.allocatable = edited.allocatable;
  });
}

void Simulation::record(const Move& move) {
  const bool far_reaching = look_abroad(repelling_terms(*move.pod));
  moves_by_namespace_[far_reaching ? "" : namespace_of(move.pod->metadata())].push_back(moves_.size());
  moves_.push_back(move);
}

void Simulation::move_pod(const StoredPod& stored, int pods) {
  const NodeWithReport* node = view_.find(stored.cluster_node);
  if (node == nullptr || stored.group == nullptr) return;
  record({&stored.group->sample, stored.cluster_node, stored.terminating, pods});
  if (nodes_.cordoned.contains(stored.cluster_node)) return;
  const auto pod = Pod::parse(stored.object());
  if (!pod) return;
  change(*node, [&](NodeWithReport& own) {
    if (ResourceList* requested = own.capacity.requested.get())
      (requested->*(pods > 0 ? &ResourceList::add : &ResourceList::subtract))(node_charge(*pod, own.capacity.minor));
    for (const HostPort& port : host_ports_of(*pod)) {
      std::vector<HostPort>& ports = own.capacity.ports;
      if (pods > 0) ports.push_back(port);
      if (pods < 0) ports.erase(std::ranges::find(ports, port));
    }
    for (const v1::Volume& volume : pod->spec().volumes()) {
      if (const auto attached =
              attachment_of(view_.cluster, namespace_of(pod->metadata()), claim_name_of(*pod->object, volume)))
        own.attach({*attached}, pods);
    }
  });
}

void Simulation::remove_pod(const StoredPod& pod) {
  if (absent_.insert(&pod).second) move_pod(pod, -1);
}

void Simulation::restore_pod(const StoredPod& pod) {
  if (absent_.erase(&pod) > 0) move_pod(pod, 1);
}

std::vector<const Candidate*> Simulation::lose(const ClusterNode& node) {
  cordon(node);
  for (const StoredPod* pod : node.pods) remove_pod(*pod);
  std::vector<const Candidate*> lost;
  std::erase_if(placed_, [&](const auto& each) {
    if (each.second == &node) lost.push_back(each.first);
    return each.second == &node;
  });
  for (const Candidate* each : lost) record({&each->object(), &node, false, -1});
  return lost;
}

void Simulation::bind(const Candidate& candidate, const NodeWithReport& node) {
  change(node, [&](NodeWithReport& own) {
    charge(own.capacity, candidate.demand, admit(own.capacity, candidate.demand));
    own.attach(candidate.filtered.attachments, 1);
  });
  placed_.emplace_back(&candidate, node.cluster_node);
  record({&candidate.object(), node.cluster_node, false, 1});
}

bool Simulation::is_target(const ClusterNode& node) const {
  return !nodes_.cordoned.contains(&node) && selects(targets_, node.node->labels());
}

const NodeWithReport& Simulation::current(const NodeWithReport& node) const {
  const auto found = changed_.find(&node);
  return found == changed_.end() ? node : found->second;
}

// Other simulations can share it, unless it rests on a node that this one has edited or cordoned.
Neighbourhood Simulation::neighbours_as_read(const Candidate& candidate) const {
  const auto& rules = candidate.object().spec().topology_spread_constraints();
  if (DomainCache own;
      !nodes_.edited.empty() || std::ranges::count(rules, "Honor", &v1::SpreadConstraint::node_taints_policy) > 0)
    return {candidate.demand.pod.object, view_.cluster, nodes_, own};
  if (cache_.neighbourhoods_.size() > kMostCached) cache_.neighbourhoods_.clear();
  return cache_.neighbourhoods_
      .try_emplace(candidate.neighbours_key, candidate.demand.pod.object, view_.cluster, nodes_, cache_.domains_)
      .first->second;
}

const Neighbourhood& Simulation::neighbours_of(const Candidate& candidate) const {
  const v1::Pod& pod = candidate.object();
  auto entry = followed_.find(candidate.neighbours_key);
  if (entry == followed_.end())
    entry = followed_.emplace(candidate.neighbours_key, Followed{neighbours_as_read(candidate)}).first;
  Followed& followed = entry->second;
  const auto replay = [&](const Move& move) {
    followed.neighbours.count(followed.neighbours.effect_of(*move.pod), *move.node, nodes_.node_of(*move.node),
                              move.terminating, move.pods);
  };
  if (look_abroad(attracting_terms(pod)) || look_abroad(repelling_terms(pod))) {
    std::ranges::for_each(std::span(moves_).subspan(followed.moves), replay);
  } else {
    for (const std::string_view ns : {namespace_of(pod.metadata()), std::string_view()}) {
      const auto moves = moves_by_namespace_.find(ns);
      if (moves == moves_by_namespace_.end()) continue;
      for (auto at = std::ranges::lower_bound(moves->second, followed.moves); at != moves->second.end(); ++at)
        replay(moves_[*at]);
    }
  }
  followed.moves = moves_.size();
  return followed.neighbours;
}

std::vector<reason::Filtered> Simulation::own_refusals(const Candidate& candidate) const {
  std::vector<reason::Filtered> refusals = candidate.refusals;
  const std::string_view ns = namespace_of(candidate.object().metadata());
  for (const std::string& claim : candidate.sole_claims) {
    const auto [first, last] = view_.cluster.ns(ns).claim_users.equal_range(claim);
    const auto stored = std::find_if(first, last, [&](const auto& user) { return is_present(*user.second); });
    const auto placed = std::ranges::find_if(placed_, [&](const auto& other) {
      return namespace_of(other.first->object().metadata()) == ns &&
             std::ranges::count(other.first->sole_claims, claim) > 0;
    });
    if (stored == last && placed == placed_.end()) continue;
    refusals.push_back(
        {&kClaimInUseFilter, claim,
         qualified_name((stored != last ? stored->second->object() : placed->first->object()).metadata())});
  }
  return refusals;
}

// The node must pass both without the pods that are nominated for it, and with them.
std::vector<reason::Filtered> Simulation::refusals_by_neighbours(const Candidate& candidate, const NodeWithReport& node,
                                                                 const Neighbourhood& neighbours) const {
  std::vector<reason::Filtered> refusals = neighbours.refusals(node.parsed());
  if (!refusals.empty() || node.cluster_node->nominated.empty()) return refusals;
  Neighbourhood with_nominated = neighbours;
  for (const NominatedPod& other : node.cluster_node->nominated) {
    if (other.holds_against(candidate.filtered.pod))
      with_nominated.count(neighbours.effect_of(other.group->sample), *node.cluster_node, node.parsed(), false, 1);
  }
  return with_nominated.refusals(node.parsed());
}

std::vector<reason::Filtered> Simulation::filter(const Candidate& candidate, const NodeWithReport& node,
                                                 const Neighbourhood& neighbours) const {
  std::vector<reason::Filtered> refusals = own_refusals(candidate);
  std::ranges::move(all_refusals(candidate.filtered, current(node)), std::back_inserter(refusals));
  std::ranges::move(refusals_by_neighbours(candidate, current(node), neighbours), std::back_inserter(refusals));
  return refusals;
}

const FilterCache::Survey& Simulation::survey(const Candidate& candidate) const {
  if (cache_.surveys_.size() > kMostSurveys) cache_.surveys_.clear();
  const auto [entry, added] = cache_.surveys_.try_emplace(candidate.filtered.key());
  if (!added) return entry->second;
  for (const NodeWithReport& node : view_.nodes) {
    if (!selects(targets_, node.parsed().labels())) continue;
    if (const auto why = first_refusal(candidate.filtered, node)) {
      ++entry->second.refused[*why];
    } else {
      entry->second.passed.push_back(&node);
    }
  }
  return entry->second;
}

const NodeClasses& Simulation::classes_for(const Candidate& candidate, const std::string& topology_key) const {
  if (cache_.classes_.size() > kMostSurveys) cache_.classes_.clear();
  const FilterInput lasting = NodeClasses::without_load(candidate.filtered);
  return cache_.classes_.try_emplace(topology_key + " " + lasting.key(), view_, targets_, lasting, topology_key)
      .first->second;
}

Admission Simulation::judge(const Candidate& candidate, const NodeWithReport& node,
                            const Neighbourhood& neighbours) const {
  const std::vector<reason::Filtered> filtered = filter(candidate, node, neighbours);
  Admission admission =
      admit_candidate(candidate, current(node), filtered.empty() ? Detail::kPlacement : Detail::kVerdict);
  const auto of_node = std::ranges::find_if_not(filtered, &reason::Filtered::is_about_pod);
  admission.refusals.insert(admission.refusals.begin(), filtered.begin(), of_node);
  admission.refusals.insert(admission.refusals.end(), of_node, filtered.end());
  return admission;
}

NodeChoice Simulation::place(const Candidate& candidate, Strategy strategy, bool avoids_risks) {
  if (const std::vector<reason::Filtered> own = own_refusals(candidate); !own.empty()) {
    const auto nodes =
        std::ranges::count_if(view_.nodes, [&](const NodeWithReport& each) { return is_target(*each.cluster_node); });
    return {.refusals = {{own.front(), static_cast<int>(nodes)}}};
  }
  NodeChoice choice = Search(*this, candidate, strategy, avoids_risks).run();
  if (choice.node != nullptr) bind(candidate, *choice.node);
  return choice;
}

NodeChoice Simulation::place_on(const Candidate& candidate, const NodeWithReport& node) {
  Admission admission = judge(candidate, node, neighbours_of(candidate));
  pass_over_absent_sources(admission);
  if (!admission.admitted())
    return {.refusals = {{admission.reasons().front(), 1}}, .doubtful = admission.refusals.empty()};
  bind(candidate, node);
  return {.node = &node};
}

// One to each node in turn, since a pod may have to wait for its like to reach another domain.
std::map<const NodeWithReport*, int> Simulation::place_replicas(const Candidate& candidate, int most) {
  std::vector<const NodeWithReport*> open;
  open.reserve(view_.nodes.size());
  for (const NodeWithReport& node : view_.nodes) open.push_back(&node);
  std::map<const NodeWithReport*, int> by_node;
  for (int replicas = 0, before = -1; std::exchange(before, replicas) < replicas;) {
    std::erase_if(open, [&](const NodeWithReport* node) {
      if (replicas == most || !is_target(*node->cluster_node)) return true;
      const Admission admission = judge(candidate, *node, neighbours_of(candidate));
      if (admission.verdict() != Verdict::kFits)
        return admission.filtered() == nullptr || !admission.filtered()->is_about_neighbours();
      bind(candidate, *node);
      ++by_node[node];
      ++replicas;
      return false;
    });
  }
  return by_node;
}

}  // namespace headroom

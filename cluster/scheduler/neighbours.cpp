#include "cluster/scheduler/neighbours.h"

#include <algorithm>

#include "model/selectors.h"

namespace headroom {
namespace {

using PodTerm = v1::Affinity::PodTerm;

const auto& attracting_terms(const v1::Pod& pod) {
  return pod.spec().affinity().pod_affinity().required_during_scheduling_ignored_during_execution();
}

const auto& repelling_terms(const v1::Pod& pod) {
  return pod.spec().affinity().pod_anti_affinity().required_during_scheduling_ignored_during_execution();
}

bool looks_abroad(const PodTerm& term) { return !term.namespaces().empty() || term.has_namespace_selector(); }

bool is_required(const v1::SpreadConstraint& rule) { return rule.when_unsatisfiable() != "ScheduleAnyway"; }

}  // namespace

Neighbourhood::Neighbourhood(const v1::Pod& pod, const Cluster& cluster, const std::set<const StoredPod*>& absent,
                             const std::set<const ClusterNode*>& cordoned)
    : pod_(pod), cluster_(cluster) {
  for (const v1::SpreadConstraint& rule : pod.spec().topology_spread_constraints()) {
    if (is_required(rule) && rule.has_label_selector()) add_spread(rule, cordoned);
  }
  const auto count_group = [&](const PodGroup* group) {
    const AffinityEffect effect = effect_of(group->sample);
    if (effect.none()) return;
    for (const StoredPod* member : group->members) {
      if (member->cluster_node != nullptr && member->cluster_node->node && !absent.contains(member))
        count(effect, *member->cluster_node, member->terminating);
    }
  };
  const std::string_view home = namespace_of(pod.metadata());
  if (std::ranges::any_of(attracting_terms(pod), looks_abroad) ||
      std::ranges::any_of(repelling_terms(pod), looks_abroad)) {
    for (const auto& [name, space] : cluster.namespaces) std::ranges::for_each(space.groups, count_group);
    return;
  }
  std::ranges::for_each(cluster.ns(home).groups, count_group);
  for (const PodGroup* group : cluster.far_reaching()) {
    if (namespace_of(group->sample.metadata()) != home) count_group(group);
  }
}

void Neighbourhood::add_spread(const v1::SpreadConstraint& rule, const std::set<const ClusterNode*>& cordoned) {
  Spread& spread = spreads_.emplace_back(Spread{&rule, rule.label_selector()});
  for (const std::string& key : rule.match_label_keys()) {
    const StringMap& own = pod_.metadata().labels();
    if (own.contains(key)) spread.selector.mutable_match_labels()->insert({key, own.at(key)});
  }
  for (const ClusterNode* cluster_node : cluster_.nodes()) {
    const StringMap& labels = cluster_node->node->labels();
    const bool cordon =
        (cordoned.contains(cluster_node) || cluster_node->object().spec().unschedulable()) && !tolerates_cordon(pod_);
    if (std::ranges::any_of(
            pod_.spec().topology_spread_constraints(),
            [&](const auto& each) { return is_required(each) && !labels.contains(each.topology_key()); }) ||
        (rule.node_affinity_policy() != "Ignore" && !matches_node(pod_, cluster_node->object())) ||
        (rule.node_taints_policy() == "Honor" &&
         (cordon || untolerated_taint(pod_, cluster_node->object()) != nullptr)))
      continue;
    spread.nodes.insert(cluster_node);
    spread.pods[labels.at(rule.topology_key())] = 0;
  }
  spread.domains_by_pods[0] = static_cast<int>(spread.pods.size());
}

int Neighbourhood::Spread::least() const {
  return std::ssize(pods) < rule->min_domains() ? 0 : domains_by_pods.begin()->first;
}

bool Neighbourhood::matches(const PodTerm& term, const v1::Pod& owner, const v1::Pod& other) const {
  const StringMap& own = owner.metadata().labels();
  const StringMap& labels = other.metadata().labels();
  if (!term.has_label_selector() || !selects(term.label_selector(), labels)) return false;
  // The API server writes these into a stored pod's selector, but a template does not have them there yet.
  const auto shared = [&](const std::string& key) { return labels.contains(key) && labels.at(key) == own.at(key); };
  if (std::ranges::any_of(term.match_label_keys(),
                          [&](const auto& key) { return own.contains(key) && !shared(key); }) ||
      std::ranges::any_of(term.mismatch_label_keys(),
                          [&](const auto& key) { return own.contains(key) && shared(key); }))
    return false;
  const std::string_view space = namespace_of(other.metadata());
  if (!looks_abroad(term)) return space == namespace_of(owner.metadata());
  if (std::ranges::find(term.namespaces(), space) != term.namespaces().end()) return true;
  if (!term.has_namespace_selector()) return false;
  if (const StringMap& known = cluster_.ns(space).labels; !known.empty())
    return selects(term.namespace_selector(), known);
  StringMap named;  // the label that every namespace has
  named["kubernetes.io/metadata.name"] = space;
  return selects(term.namespace_selector(), named);
}

Neighbourhood::AffinityEffect Neighbourhood::effect_of(const v1::Pod& other) const {
  AffinityEffect effect;
  for (const PodTerm& term : repelling_terms(pod_)) {
    if (matches(term, pod_, other)) effect.repels.push_back(term.topology_key());
  }
  for (const PodTerm& term : repelling_terms(other)) {
    if (matches(term, other, pod_)) effect.repels.push_back(term.topology_key());
  }
  // One pod must match every term.
  effect.attracts =
      !attracting_terms(pod_).empty() &&
      std::ranges::all_of(attracting_terms(pod_), [&](const PodTerm& term) { return matches(term, pod_, other); });
  for (std::size_t i = 0; i < spreads_.size(); ++i) {
    const v1::LabelSelector& selector = spreads_[i].selector;
    const bool empty = selector.match_labels().empty() && selector.match_expressions().empty();
    if (!empty && namespace_of(other.metadata()) == namespace_of(pod_.metadata()) &&
        selects(selector, other.metadata().labels()))
      effect.spreads.push_back(i);
  }
  return effect;
}

void Neighbourhood::count(const AffinityEffect& effect, const ClusterNode& cluster_node, bool terminating) {
  const StringMap& labels = cluster_node.node->labels();
  const auto mark = [&](Domains& domains, const std::string& key) {
    if (const auto found = labels.find(key); found != labels.end()) domains[key].insert(found->second);
  };
  for (const std::string& key : effect.repels) mark(forbidden_, key);
  for (const PodTerm& term : attracting_terms(pod_)) {
    if (effect.attracts) mark(wanted_, term.topology_key());
  }
  for (const std::size_t index : effect.spreads) {
    Spread& spread = spreads_[index];
    if (terminating || !spread.nodes.contains(&cluster_node)) continue;
    const int before = spread.pods[labels.at(spread.rule->topology_key())]++;
    ++spread.domains_by_pods[before + 1];
    if (--spread.domains_by_pods[before] == 0) spread.domains_by_pods.erase(before);
  }
}

bool Neighbourhood::has_company(const StringMap& labels) const {
  // The first of a group that keeps together may go anywhere.
  const bool first = !attracting_terms(pod_).empty() && wanted_.empty() && effect_of(pod_).attracts;
  return std::ranges::all_of(attracting_terms(pod_), [&](const PodTerm& term) {
    const auto values = wanted_.find(term.topology_key());
    return labels.contains(term.topology_key()) &&
           (first || (values != wanted_.end() && values->second.contains(labels.at(term.topology_key()))));
  });
}

std::optional<reason::Filtered> Neighbourhood::judge(const ClusterNode& cluster_node) const {
  using enum reason::Filtered::By;
  const StringMap& labels = cluster_node.node->labels();
  for (const v1::SpreadConstraint& rule : pod_.spec().topology_spread_constraints()) {
    if (is_required(rule) && !labels.contains(rule.topology_key())) return reason::Filtered{kSpread};
  }
  for (const Spread& spread : spreads_) {
    const auto domain = spread.pods.find(labels.at(spread.rule->topology_key()));
    const int after = (domain == spread.pods.end() ? 0 : domain->second) +
                      (selects(spread.selector, pod_.metadata().labels()) ? 1 : 0);
    if (after - spread.least() > spread.rule->max_skew()) return reason::Filtered{kSpread};
  }
  if (!has_company(labels)) return reason::Filtered{kPodAffinity};
  for (const auto& [key, values] : forbidden_) {
    if (const auto found = labels.find(key); found != labels.end() && values.contains(found->second))
      return reason::Filtered{kPodAntiAffinity};
  }
  return std::nullopt;
}

}  // namespace headroom

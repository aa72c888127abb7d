#include "cluster/scheduler/neighbours.h"

#include <algorithm>

#include "base/document/stable_bytes.h"
#include "cluster/scheduler/filters.h"
#include "model/selectors.h"

namespace headroom {
namespace {

using PodTerm = v1::Affinity::PodTerm;

bool looks_abroad(const PodTerm& term) { return !term.namespaces().empty() || term.has_namespace_selector(); }

// The fields that decide which nodes count for its spread constraints.
v1::Pod spread_scope(const v1::Pod& pod) {
  v1::Pod scope;
  v1::PodSpec& spec = *scope.mutable_spec();
  for (const v1::SpreadConstraint& rule : pod.spec().topology_spread_constraints()) {
    if (is_required(rule)) spec.add_topology_spread_constraints()->set_topology_key(rule.topology_key());
  }
  if (spec.topology_spread_constraints().empty()) return scope;
  *spec.mutable_node_selector() = pod.spec().node_selector();
  *spec.mutable_tolerations() = pod.spec().tolerations();
  *spec.mutable_affinity()->mutable_node_affinity() = pod.spec().affinity().node_affinity();
  return scope;
}

std::shared_ptr<const SpreadDomains> find_domains(const v1::Pod& scope, const v1::SpreadConstraint& rule,
                                                  const Cluster& cluster, const NodeChanges& nodes) {
  auto domains = std::make_shared<SpreadDomains>();
  std::set<std::string_view> values;
  for (const ClusterNode* each : cluster.nodes()) {
    const v1::Node& node = *nodes.node_of(*each).object;
    const StringMap& labels = node.metadata().labels();
    const auto lacks_label = [&](const v1::SpreadConstraint& other) { return !labels.contains(other.topology_key()); };
    const auto is_tainted = [&] {
      return untolerated_taint(scope, node) != nullptr ||
             ((nodes.cordoned.contains(each) || node.spec().unschedulable()) && !tolerates_cordon(scope));
    };
    if (std::ranges::any_of(scope.spec().topology_spread_constraints(), lacks_label) ||
        (rule.node_affinity_policy() != "Ignore" && !matches_node(scope, node)) ||
        (rule.node_taints_policy() == "Honor" && is_tainted()))
      continue;
    values.insert(domains->of_node[each] = labels.at(rule.topology_key()));
  }
  domains->count = static_cast<int>(values.size());
  return domains;
}

}  // namespace

const PodTerms& attracting_terms(const v1::Pod& pod) {
  return pod.spec().affinity().pod_affinity().required_during_scheduling_ignored_during_execution();
}

const PodTerms& repelling_terms(const v1::Pod& pod) {
  return pod.spec().affinity().pod_anti_affinity().required_during_scheduling_ignored_during_execution();
}

bool look_abroad(const PodTerms& terms) { return std::ranges::any_of(terms, looks_abroad); }

bool is_required(const v1::SpreadConstraint& rule) { return rule.when_unsatisfiable() != "ScheduleAnyway"; }

std::string Neighbourhood::key_of(const v1::Pod& pod) {
  v1::Pod seen = spread_scope(pod);
  seen.mutable_metadata()->set_namespace_(pod.metadata().namespace_());
  *seen.mutable_metadata()->mutable_labels() = pod.metadata().labels();
  *seen.mutable_spec()->mutable_topology_spread_constraints() = pod.spec().topology_spread_constraints();
  if (pod.spec().has_affinity()) *seen.mutable_spec()->mutable_affinity() = pod.spec().affinity();
  return stable_bytes(seen);
}

Neighbourhood::Neighbourhood(std::shared_ptr<const v1::Pod> pod, const Cluster& cluster, const NodeChanges& nodes,
                             DomainCache& domains)
    : pod_(std::move(pod)), cluster_(&cluster) {
  for (const v1::SpreadConstraint& rule : pod_->spec().topology_spread_constraints()) {
    if (is_required(rule) && rule.has_label_selector()) add_spread(rule, nodes, domains);
  }
  const auto count_group = [&](const PodGroup* group) {
    const Effect effect = effect_of(group->sample);
    if (effect.none()) return;
    for (const StoredPod* member : group->members) {
      if (const ClusterNode* where = member->cluster_node; where != nullptr && where->node)
        count(effect, *where, nodes.node_of(*where), member->terminating, 1);
    }
  };
  const std::string_view home = namespace_of(pod_->metadata());
  if (look_abroad(attracting_terms(*pod_)) || look_abroad(repelling_terms(*pod_))) {
    for (const auto& [name, ns] : cluster.namespaces) std::ranges::for_each(ns.groups, count_group);
    return;
  }
  std::ranges::for_each(cluster.ns(home).groups, count_group);
  for (const PodGroup* group : cluster.far_reaching()) {
    if (namespace_of(group->sample.metadata()) != home) count_group(group);
  }
}

void Neighbourhood::add_spread(const v1::SpreadConstraint& rule, const NodeChanges& nodes, DomainCache& cache) {
  Spread& spread = spreads_.emplace_back(Spread{&rule, rule.label_selector()});
  const StringMap& own = pod_->metadata().labels();
  for (const std::string& key : rule.match_label_keys()) {
    if (own.contains(key)) spread.selector.mutable_match_labels()->insert({key, own.at(key)});
  }
  spread.selects_itself = selects(spread.selector, own);
  const v1::Pod scope = spread_scope(*pod_);
  auto& cached = cache[fmt::format("{} {} {} {}", rule.topology_key(), rule.node_affinity_policy(),
                                   rule.node_taints_policy(), stable_bytes(scope))];
  if (!cached) cached = find_domains(scope, rule, *cluster_, nodes);
  spread.domains = cached;
  spread.domains_by_pods[0] = cached->count;
}

int Neighbourhood::Spread::least() const {
  return domains->count < rule->min_domains() ? 0 : domains_by_pods.begin()->first;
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
  const std::string_view ns = namespace_of(other.metadata());
  if (!looks_abroad(term)) return ns == namespace_of(owner.metadata());
  if (std::ranges::find(term.namespaces(), ns) != term.namespaces().end()) return true;
  if (!term.has_namespace_selector()) return false;
  if (const StringMap& known = cluster_->ns(ns).labels; !known.empty())
    return selects(term.namespace_selector(), known);
  StringMap named;  // the label that every namespace has
  named["kubernetes.io/metadata.name"] = ns;
  return selects(term.namespace_selector(), named);
}

Neighbourhood::Effect Neighbourhood::effect_of(const v1::Pod& other) const {
  Effect effect;
  for (const PodTerm& term : repelling_terms(*pod_)) {
    if (matches(term, *pod_, other)) effect.repels.push_back(term.topology_key());
  }
  for (const PodTerm& term : repelling_terms(other)) {
    if (matches(term, other, *pod_)) effect.repels.push_back(term.topology_key());
  }
  // One pod must match every term.
  effect.attracts =
      !attracting_terms(*pod_).empty() &&
      std::ranges::all_of(attracting_terms(*pod_), [&](const PodTerm& term) { return matches(term, *pod_, other); });
  for (std::size_t i = 0; i < spreads_.size(); ++i) {
    const v1::LabelSelector& selector = spreads_[i].selector;
    const bool empty = selector.match_labels().empty() && selector.match_expressions().empty();
    if (!empty && namespace_of(other.metadata()) == namespace_of(pod_->metadata()) &&
        selects(selector, other.metadata().labels()))
      effect.spreads.push_back(i);
  }
  return effect;
}

void Neighbourhood::count(const Effect& effect, const ClusterNode& where, const Node& node, bool terminating,
                          int pods) {
  const auto mark = [&](Counts& counts, const std::string& key) {
    const auto label = node.labels().find(key);
    if (label == node.labels().end()) return;
    int& held = counts[key][label->second];
    held += pods;
    if (held != 0) return;
    counts[key].erase(label->second);
    if (counts[key].empty()) counts.erase(key);
  };
  for (const std::string& key : effect.repels) mark(forbidden_, key);
  for (const PodTerm& term : attracting_terms(*pod_)) {
    if (effect.attracts) mark(wanted_, term.topology_key());
  }
  for (const std::size_t index : effect.spreads) {
    Spread& spread = spreads_[index];
    const auto domain = spread.domains->of_node.find(&where);
    if (terminating || domain == spread.domains->of_node.end()) continue;
    int& held = spread.pods[domain->second];
    if (--spread.domains_by_pods[held] == 0) spread.domains_by_pods.erase(held);
    ++spread.domains_by_pods[held += pods];
  }
}

bool Neighbourhood::has_company(const StringMap& labels) const {
  // The first of a group that keeps together may go anywhere.
  const bool first = !attracting_terms(*pod_).empty() && wanted_.empty() && effect_of(*pod_).attracts;
  return std::ranges::all_of(attracting_terms(*pod_), [&](const PodTerm& term) {
    const auto values = wanted_.find(term.topology_key());
    return labels.contains(term.topology_key()) &&
           (first || (values != wanted_.end() && values->second.contains(labels.at(term.topology_key()))));
  });
}

std::optional<Neighbourhood::Skew> Neighbourhood::broken_spread(const std::string& key, const Node& node) const {
  for (const Spread& spread : spreads_) {
    if (spread.rule->topology_key() != key) continue;
    const auto domain = spread.pods.find(node.labels().at(key));
    const Skew skew{(domain == spread.pods.end() ? 0 : domain->second) + (spread.selects_itself ? 1 : 0),
                    spread.least()};
    if (skew.pods - skew.least > spread.rule->max_skew()) return skew;
  }
  return std::nullopt;
}

std::vector<reason::Filtered> Neighbourhood::refusals(const Node& node) const {
  const StringMap& labels = node.labels();
  std::vector<reason::Filtered> refused;
  for (const v1::SpreadConstraint& rule : pod_->spec().topology_spread_constraints()) {
    const std::string& key = rule.topology_key();
    if (is_required(rule) && (!labels.contains(key) || broken_spread(key, node)))
      refused.push_back({&kSpreadFilter, key});
  }
  if (!has_company(labels)) refused.push_back({&kPodAffinityFilter});
  for (const auto& [key, values] : forbidden_) {
    if (const auto found = labels.find(key); found != labels.end() && values.contains(found->second))
      refused.push_back({&kPodAntiAffinityFilter, key});
  }
  return refused;
}

}  // namespace headroom

#include "analysis/cluster/neighbours.h"

#include <algorithm>

#include "model/pod.h"
#include "model/resources.h"
#include "model/selectors.h"

namespace headroom {
namespace {

using PodTerm = v1::Affinity::PodTerm;

const auto& required_terms(const v1::Affinity::Pods& affinity) {
  return affinity.required_during_scheduling_ignored_during_execution();
}

// Namespaces are not listed, so a namespaceSelector sees only the label that every one of them has.
bool term_matches(const PodTerm& term, const v1::Pod& owner, const v1::Pod& other) {
  if (!term.has_label_selector() || !selects(term.label_selector(), other.metadata().labels())) return false;
  const std::string space(namespace_of(other.metadata()));
  if (term.namespaces().empty() && !term.has_namespace_selector()) return space == namespace_of(owner.metadata());
  if (std::ranges::find(term.namespaces(), space) != term.namespaces().end()) return true;
  StringMap labels;
  labels["kubernetes.io/metadata.name"] = space;
  return term.has_namespace_selector() && selects(term.namespace_selector(), labels);
}

}  // namespace

Neighbourhood::Neighbourhood(const v1::Pod& pod, const std::vector<Resident>& residents) {
  const auto forbid = [this](const PodTerm& term, const v1::Node& node) {
    const StringMap& labels = node.metadata().labels();
    if (labels.contains(term.topology_key())) forbidden_.emplace(term.topology_key(), labels.at(term.topology_key()));
  };
  for (const Resident& resident : residents) {
    for (const PodTerm& term : required_terms(pod.spec().affinity().pod_anti_affinity())) {
      if (term_matches(term, pod, *resident.pod)) forbid(term, *resident.node);
    }
    for (const PodTerm& term : required_terms(resident.pod->spec().affinity().pod_anti_affinity())) {
      if (term_matches(term, *resident.pod, pod)) forbid(term, *resident.node);
    }
  }
  for (const PodTerm& term : required_terms(pod.spec().affinity().pod_affinity())) {
    Wanted& wanted = wanted_.emplace_back(Wanted{term.topology_key()});
    for (const Resident& resident : residents) {
      const StringMap& labels = resident.node->metadata().labels();
      if (labels.contains(wanted.key) && term_matches(term, pod, *resident.pod))
        wanted.values.insert(labels.at(wanted.key));
    }
    wanted.anywhere = wanted.values.empty() && term_matches(term, pod, pod);
  }
}

bool Neighbourhood::allows(const v1::Node& node) const {
  const StringMap& labels = node.metadata().labels();
  const auto is_forbidden = [this](const auto& label) { return forbidden_.contains({label.first, label.second}); };
  if (!forbidden_.empty() && std::any_of(labels.begin(), labels.end(), is_forbidden)) return false;
  return std::ranges::all_of(wanted_, [&](const Wanted& wanted) {
    return labels.contains(wanted.key) && (wanted.anywhere || wanted.values.contains(labels.at(wanted.key)));
  });
}

}  // namespace headroom

#include "cluster/scheduler/candidate.h"

#include "model/selectors.h"

namespace headroom {
namespace {

std::string unread(const Cluster& cluster, const char* resource) {
  const auto why = cluster.unlisted.find(resource);
  return why == cluster.unlisted.end() ? fmt::format("its {} were not read", resource) : why->second;
}

bool selects_namespaces(const v1::Affinity::Pods& affinity) {
  return std::ranges::any_of(affinity.required_during_scheduling_ignored_during_execution(), [](const auto& term) {
    return !term.namespace_selector().match_labels().empty() || !term.namespace_selector().match_expressions().empty();
  });
}

}  // namespace

Candidate::Candidate(const Cluster& cluster, Pod pod, std::optional<std::int64_t> writes)
    : demand(std::move(pod), writes) {
  const v1::PodSpec& spec = demand.pod.spec();
  const Namespace& space = cluster.ns(namespace_of(demand.pod.metadata()));
  for (const v1::Volume& each : spec.volumes()) {
    if (!each.has_persistent_volume_claim()) continue;
    const auto claim = space.claims.find(each.persistent_volume_claim().claim_name());
    const auto volume = claim == space.claims.end() ? cluster.volumes.end() : cluster.volumes.find(claim->second);
    if (volume != cluster.volumes.end() && volume->second) volume_affinities.push_back(&*volume->second);
    unchecked.push_back(volume != cluster.volumes.end() ? "how many volumes a node can attach"
                        : claim == space.claims.end()
                            ? "where a volume lies: " + unread(cluster, "persistentvolumeclaims")
                        : claim->second.empty() ? "where a volume can be made: its claim is not bound"
                                                : "where a volume lies: " + unread(cluster, "persistentvolumes"));
  }
  if (!spec.scheduler_name().empty() && spec.scheduler_name() != "default-scheduler")
    unchecked.push_back("the rules of the scheduler " + spec.scheduler_name());
  if (!spec.resource_claims().empty()) unchecked.emplace_back("resource claims");
  if (space.labels.empty() &&
      (selects_namespaces(spec.affinity().pod_affinity()) || selects_namespaces(spec.affinity().pod_anti_affinity())))
    unchecked.push_back("namespaces' labels: " + unread(cluster, "namespaces"));
}

bool Candidate::reaches_volumes_from(const v1::Node& node) const {
  return std::ranges::all_of(volume_affinities, [&](const auto* affinity) { return selects_node(*affinity, node); });
}

bool Candidate::is_tied_to(const ClusterNode& site, const Cluster& cluster) const {
  const auto may_run_on = [this](const v1::Node& node) {
    return matches_node(object(), node) && reaches_volumes_from(node);
  };
  if (!may_run_on(site.object()) || std::ranges::any_of(cluster.nodes(), [&](const ClusterNode* other) {
        return other != &site && may_run_on(other->object());
      }))
    return false;
  v1::Node twin;  // the same in all but its name
  for (const auto& [key, value] : site.node->labels()) {
    const bool names_it = value == site.name || value == lookup(site.node->labels(), "kubernetes.io/hostname");
    if (!names_it || value.empty()) (*twin.mutable_metadata()->mutable_labels())[key] = value;
  }
  return !may_run_on(twin);
}

}  // namespace headroom

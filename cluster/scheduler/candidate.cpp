#include "cluster/scheduler/candidate.h"

#include "cluster/scheduler/limit_ranges.h"
#include "model/fields.h"
#include "model/selectors.h"

namespace headroom {
namespace {

using By = reason::Filtered::By;

// It was checked as it was decoded.
Pod as_admitted(v1::Pod pod, const Cluster& cluster, Origin origin) {
  pod.clear_status();
  if (origin == Origin::kSuccessor) pod.mutable_spec()->clear_node_name();
  return origin == Origin::kPending ? *Pod::parse(std::move(pod)) : with_namespace_defaults(std::move(pod), cluster);
}

std::vector<std::string> features_needed(const Pod& pod) {
  std::vector<std::string> features;
  if (pod.spec().host_network() && pod.spec().has_host_users() && !pod.spec().host_users())
    features.emplace_back("UserNamespacesHostNetworkSupport");
  if (std::ranges::any_of(pod.containers, [](const Container& each) {
        return std::ranges::count(each.spec->restart_policy_rules(), "RestartAllContainers",
                                  &v1::Container::RestartRule::action) > 0;
      }))
    features.emplace_back("RestartAllContainersOnContainerExits");
  if (std::ranges::any_of(pod.containers, [](const Container& each) { return !each.spec->volume_mounts().empty(); }))
    features.emplace_back("VolumeBindMountOptions");
  return features;
}

bool selects_namespaces(const v1::Affinity::Pods& affinity) {
  return std::ranges::any_of(affinity.required_during_scheduling_ignored_during_execution(), [](const auto& term) {
    return !term.namespace_selector().match_labels().empty() || !term.namespace_selector().match_expressions().empty();
  });
}

}  // namespace

Candidate::Candidate(const Cluster& cluster, const v1::Pod& pod, Origin origin, std::optional<std::int64_t> writes)
    : demand(as_admitted(pod, cluster, origin), writes), features(features_needed(demand.pod)) {
  const v1::PodSpec& spec = demand.pod.spec();
  if (origin == Origin::kManifest) {
    for (const Breach& each : find_breaches(demand.pod, cluster))
      refusals.push_back({By::kLimitRange, each.range, each.text});
    if (!spec.scheduling_gates().empty())
      unchecked.push_back("when its scheduling gate is lifted: " + spec.scheduling_gates(0).name());
  }
  check_classes(cluster, pod, origin);
  for (const v1::Volume& volume : spec.volumes()) add_volume(cluster, volume, origin);
  for (const std::string& field : fields_not_modelled(spec, pod_fields())) doubts.push_back({"it sets spec." + field});
  if (!spec.scheduler_name().empty() && spec.scheduler_name() != "default-scheduler")
    unchecked.push_back("the rules of the scheduler " + spec.scheduler_name());
  if (cluster.ns(namespace_of(demand.pod.metadata())).labels.empty() &&
      (selects_namespaces(spec.affinity().pod_affinity()) || selects_namespaces(spec.affinity().pod_anti_affinity())))
    unchecked.push_back("namespaces' labels: " + cluster.unread("namespaces"));
}

void Candidate::check_classes(const Cluster& cluster, const v1::Pod& pod, Origin origin) {
  for (const auto& [resource, amount] : demand.requests) {
    if (is_extended(resource) &&
        (cluster.device_class_resources.contains(resource) || cluster.unlisted.contains("deviceclasses")))
      demand.claimable.push_back(resource);
  }
  if (const std::string& priority = pod.spec().priority_class_name();
      origin == Origin::kManifest && !priority.empty() && !priority.starts_with("system-") &&
      cluster.has_read("priorityclasses") && !cluster.priority_classes.contains(priority))
    doubts.push_back({fmt::format("it has the PriorityClass {}, which is not among those listed", priority)});
  const std::string& name = pod.spec().runtime_class_name();
  if (origin != Origin::kManifest || name.empty() || cluster.runtime_classes.contains(name)) return;
  if (cluster.live && cluster.has_read("runtimeclasses")) {
    refusals.push_back({By::kNoRuntimeClass, name});
  } else if (pod.metadata().uid().empty() && pod.spec().overhead().empty()) {
    doubts.push_back(
        {fmt::format("it has the RuntimeClass {} with no object that gives its overhead and nodes", name)});
  } else {
    unchecked.push_back(fmt::format("the nodes of RuntimeClass {}: {}", name, cluster.unread("runtimeclasses")));
  }
}

void Candidate::add_volume(const Cluster& cluster, const v1::Volume& volume, Origin origin) {
  const std::string name = claim_name_of(object(), volume);
  if (name.empty()) return;
  const auto& claims = cluster.ns(namespace_of(object().metadata())).claims;
  const auto claim = claims.find(name);
  if (volume.has_ephemeral() && (origin != Origin::kPending || claim == claims.end())) {
    const v1::Volume::ClaimSpec& spec = volume.ephemeral().volume_claim_template().spec();
    Claim made{.stored = false};
    if (spec.has_storage_class_name()) made.storage_class = spec.storage_class_name();
    return add_unbound_claim(cluster, name, made, origin);
  }
  if (claim == claims.end() && origin != Origin::kSuccessor && cluster.has_read("persistentvolumeclaims"))
    return refusals.push_back({By::kNoClaim, name});
  if (claim == claims.end())
    return unchecked.push_back("where a volume lies: " + cluster.unread("persistentvolumeclaims"));
  if (claim->second.for_one_pod) sole_claims.push_back(name);
  if (claim->second.for_one_node) single_node_claims.push_back(name);
  if (claim->second.volume.empty()) return add_unbound_claim(cluster, name, claim->second, origin);
  const auto bound = cluster.volumes.find(claim->second.volume);
  if (bound == cluster.volumes.end())
    return unchecked.push_back("where a volume lies: " + cluster.unread("persistentvolumes"));
  if (bound->second.affinity) volume_affinities.push_back(&*bound->second.affinity);
  attachments.emplace_back(bound->second.driver, bound->first);
  if (!cluster.has_read("csinodes")) unchecked.emplace_back("how many volumes a node can attach");
}

void Candidate::add_unbound_claim(const Cluster& cluster, const std::string& name, const Claim& claim, Origin origin) {
  const auto found = std::ranges::find_if(cluster.storage_classes, [&](const auto& each) {
    return claim.storage_class ? each.first == claim.storage_class : each.second.is_default && !claim.stored;
  });
  const bool has_class = found != cluster.storage_classes.end();
  if (claim.stored && origin != Origin::kSuccessor &&
      (has_class ? !found->second.waits_for_pod : cluster.has_read("storageclasses")))
    return refusals.push_back({By::kUnboundClaim, name});
  unchecked.emplace_back("where a volume can be made: its claim is not bound");
  if (!has_class && origin == Origin::kManifest && !claim.storage_class.value_or("").empty() &&
      cluster.has_read("storageclasses"))
    doubts.push_back(
        {fmt::format("it has a claim of StorageClass {}, which is not among those listed", *claim.storage_class)});
  if (!has_class) return;
  if (found->second.waits_for_pod || found->second.allowed_topologies) makes_local_volume = true;
  if (found->second.allowed_topologies) volume_affinities.push_back(&*found->second.allowed_topologies);
  attachments.emplace_back(found->second.provisioner, "");
}

bool Candidate::reaches_volumes_from(const v1::Node& node) const {
  return std::ranges::all_of(volume_affinities, [&](const auto* affinity) { return selects_node(*affinity, node); });
}

bool Candidate::is_tied_to(const ClusterNode& cluster_node, const Cluster& cluster) const {
  const auto may_run_on = [this](const v1::Node& node) {
    return matches_node(object(), node) && reaches_volumes_from(node);
  };
  if (!may_run_on(cluster_node.object()) || std::ranges::any_of(cluster.nodes(), [&](const ClusterNode* other) {
        return other != &cluster_node && may_run_on(other->object());
      }))
    return false;
  v1::Node twin;  // the same in all but its name
  for (const auto& [key, value] : cluster_node.node->labels()) {
    const bool names_it =
        value == cluster_node.name || value == lookup(cluster_node.node->labels(), "kubernetes.io/hostname");
    if (!names_it || value.empty()) (*twin.mutable_metadata()->mutable_labels())[key] = value;
  }
  return !may_run_on(twin);
}

}  // namespace headroom

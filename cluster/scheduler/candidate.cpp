#include "cluster/scheduler/candidate.h"

#include "cluster/scheduler/filters.h"
#include "cluster/scheduler/limit_ranges.h"
#include "cluster/scheduler/neighbours.h"
#include "model/fields.h"
#include "model/selectors.h"

namespace headroom {
namespace {

using reason::NotModelled;

// The pod parses, since it was checked as it was decoded.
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

v1::Pod as_filters_see(const v1::Pod& pod, Origin origin) {
  v1::Pod seen;
  v1::PodSpec& spec = *seen.mutable_spec();
  if (pod.metadata().uid().empty()) spec.set_node_name(pod.spec().node_name());
  if (origin == Origin::kPending) seen.mutable_metadata()->set_uid(pod.metadata().uid());
  if (is_vm_launcher(pod)) (*seen.mutable_metadata()->mutable_labels())["kubevirt.io"] = "virt-launcher";
  *spec.mutable_node_selector() = pod.spec().node_selector();
  *spec.mutable_tolerations() = pod.spec().tolerations();
  if (pod.spec().affinity().has_node_affinity())
    *spec.mutable_affinity()->mutable_node_affinity() = pod.spec().affinity().node_affinity();
  spec.set_priority(priority_of(pod));
  return seen;
}

}  // namespace

Candidate::Candidate(const Cluster& cluster, const v1::Pod& pod, Origin origin, std::optional<std::int64_t> writes)
    : demand(as_admitted(pod, cluster, origin), writes),
      filtered{.pod = as_filters_see(object(), origin), .requests = demand.requests, .ports = demand.ports},
      neighbours_key(Neighbourhood::key_of(object())) {
  const v1::PodSpec& spec = demand.pod.spec();
  if (cluster.declares_features) filtered.features = features_needed(demand.pod);
  if (origin == Origin::kManifest) {
    for (const Breach& each : find_breaches(demand.pod, cluster))
      refusals.push_back({&kLimitRangeFilter, each.range, each.text});
    if (cluster.unlisted.contains("limitranges")) note(cluster.lacks("limitranges"));
    if (!spec.scheduling_gates().empty())
      caveats.aside("when its scheduling gate is lifted: " + spec.scheduling_gates(0).name());
  }
  check_classes(cluster, pod, origin);
  for (const v1::Volume& volume : spec.volumes()) add_volume(cluster, volume, origin);
  for (const std::string& field : fields_not_modelled(spec, pod_fields()))
    doubts.emplace_back(NotModelled{"it sets spec." + field});
  if (const std::string& name = spec.scheduler_name(); !name.empty() && name != "default-scheduler")
    note(Caveat::assumed(name + " filters as the default scheduler does", "the rules of the scheduler " + name));
  if (cluster.ns(namespace_of(demand.pod.metadata())).labels.empty() &&
      (selects_namespaces(spec.affinity().pod_affinity()) || selects_namespaces(spec.affinity().pod_anti_affinity())))
    note(cluster.lacks("namespaces"));
}

void Candidate::note(Caveat caveat) {
  if (caveat.is_doubt()) {
    doubts.emplace_back(std::move(caveat));
  } else {
    caveats.add(std::move(caveat));
  }
}

void Candidate::check_classes(const Cluster& cluster, const v1::Pod& pod, Origin origin) {
  for (const auto& [resource, amount] : demand.requests) {
    if (is_extended(resource) &&
        (cluster.device_class_resources.contains(resource) || cluster.unlisted.contains("deviceclasses")))
      demand.claimable.push_back(resource);
    if (demand.may_claim(resource)) filtered.claimable.push_back(resource);
  }
  if (const std::string& priority = pod.spec().priority_class_name();
      origin == Origin::kManifest && !priority.empty() && !priority.starts_with("system-") &&
      cluster.has_read("priorityclasses") && !cluster.priority_classes.contains(priority))
    doubts.emplace_back(NotModelled{fmt::format("its PriorityClass {} is not among those listed", priority)});
  const std::string& name = pod.spec().runtime_class_name();
  if (origin != Origin::kManifest || name.empty() || cluster.runtime_classes.contains(name)) return;
  if (cluster.origin == Cluster::Origin::kServer && cluster.has_read("runtimeclasses")) {
    refusals.push_back({&kRuntimeClassFilter, name});
  } else if (pod.metadata().uid().empty() && pod.spec().overhead().empty()) {
    doubts.emplace_back(
        NotModelled{fmt::format("no object gives the overhead and the nodes of RuntimeClass {}", name)});
  } else {
    note(cluster.lacks("runtimeclasses"));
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
    return refusals.push_back({&kMissingClaimFilter, name});
  if (claim == claims.end()) return note(cluster.lacks("persistentvolumeclaims"));
  if (claim->second.for_one_pod) sole_claims.push_back(name);
  if (claim->second.for_one_node) single_node_claims.push_back(name);
  if (claim->second.volume.empty()) return add_unbound_claim(cluster, name, claim->second, origin);
  const auto bound = cluster.volumes.find(claim->second.volume);
  if (bound == cluster.volumes.end()) return note(cluster.lacks("persistentvolumes"));
  const std::string source = fmt::format("The PersistentVolume {} of its claim {}", bound->first, name);
  if (bound->second.affinity) filtered.volume_affinities.emplace_back(source, &*bound->second.affinity);
  if (bound->second.zones) filtered.volume_zones.emplace_back(source, &*bound->second.zones);
  add_attachment(cluster, {bound->second.driver, bound->first});
}

void Candidate::add_attachment(const Cluster& cluster, Attachment attachment) {
  if (attachment.first.empty()) return;
  filtered.attachments.push_back(std::move(attachment));
  if (!cluster.has_read("csinodes")) note(cluster.lacks("csinodes"));
  if (cluster.unlisted.contains("volumeattachments")) note(cluster.lacks("volumeattachments"));
}

void Candidate::add_unbound_claim(const Cluster& cluster, const std::string& name, const Claim& claim, Origin origin) {
  const auto found = std::ranges::find_if(cluster.storage_classes, [&](const auto& each) {
    return claim.storage_class ? each.first == claim.storage_class : each.second.is_default && !claim.stored;
  });
  const bool has_class = found != cluster.storage_classes.end();
  if (claim.stored && origin != Origin::kSuccessor &&
      (has_class ? !found->second.waits_for_pod : cluster.has_read("storageclasses")))
    return refusals.push_back({&kUnboundClaimFilter, name});
  note(Caveat::assumed("a volume can be made for its claim", "where a volume can be made: its claim is not bound"));
  if (!has_class && origin == Origin::kManifest && !claim.storage_class.value_or("").empty() &&
      cluster.has_read("storageclasses"))
    doubts.emplace_back(
        NotModelled{fmt::format("the StorageClass {} of its claim is not among those listed", *claim.storage_class)});
  if (!has_class) return;
  if (found->second.waits_for_pod || found->second.allowed_topologies) makes_local_volume = true;
  if (found->second.allowed_topologies)
    filtered.volume_affinities.emplace_back(fmt::format("The StorageClass {} of its claim {}", found->first, name),
                                            &*found->second.allowed_topologies);
  add_attachment(cluster, {found->second.provisioner, ""});
}

bool Candidate::is_tied_to(const ClusterNode& cluster_node, const Cluster& cluster) const {
  const auto may_run_on = [this](const v1::Node& node) {
    return matches_node(object(), node) && std::ranges::all_of(filtered.volume_affinities, [&](const auto& each) {
             return selects_node(*each.second, node);
           });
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

#include "model/cluster.h"

#include <algorithm>

#include "model/releases.h"
#include "model/requests.h"

namespace headroom {
namespace {

void charge_node(ClusterNode& cluster_node, const StoredPod& stored, const v1::Pod& object) {
  if (is_finished(object)) return;
  const auto pod = Pod::view(object);
  if (!pod) cluster_node.requested = Gap{Source::kPodList, pod.error().message, true};
  if (!object.status().node_allocatable_resource_claim_statuses().empty())
    cluster_node.claims_cpus = qualified_name(object.metadata());
  ResourceList* requested = cluster_node.requested.get();
  if (requested == nullptr) return;
  const ResourceList requests = node_charge(*pod, cluster_node.node->minor);
  requested->add(requests);
  if (const Footprint footprint(*pod, requests);
      footprint.guaranteed || footprint.extended || footprint.disk.bytes() > 0 || footprint.migration_target)
    cluster_node.footprints.emplace_back(&stored, footprint);
  std::ranges::move(host_ports_of(*pod), std::back_inserter(cluster_node.ports));
}

}  // namespace

v1::Pod StoredPod::object() const {
  v1::Pod pod;
  pod.ParseFromString(bytes);
  return pod;
}

ClusterNode& Cluster::cluster_node(const std::string& name) {
  const auto [entry, added] = by_name_.try_emplace(name);
  if (added) entry->second.name = name;
  return entry->second;
}

void Cluster::add_node(Node node) {
  ClusterNode& added = cluster_node(node.name());
  if (added.node) return;
  read.emplace("nodes");
  added.node = std::move(node);
  declares_features = declares_features || added.node->minor >= since::kDeclaredFeatures;
  nodes_.push_back(&added);
  for (const StoredPod* early : added.pods) charge_node(added, *early, early->object());
}

PodGroup& Cluster::group_of(const v1::Pod& pod) {
  const StringMap& labels = pod.metadata().labels();
  const auto& terms = pod.spec().affinity().pod_anti_affinity().required_during_scheduling_ignored_during_execution();
  std::vector<std::pair<std::string_view, std::string_view>> ordered(labels.begin(), labels.end());
  std::ranges::sort(ordered);
  std::string key(namespace_of(pod.metadata()));
  for (const auto& [name, value] : ordered) key.append(1, '\0').append(name).append(1, '\0').append(value);
  for (const v1::Affinity::PodTerm& term : terms) term.AppendToString(&key.append(1, '\1'));
  const auto [entry, added] = groups_.try_emplace(std::move(key));
  PodGroup& group = entry->second;
  if (!added) return group;
  group.sample.mutable_metadata()->set_namespace_(std::string(namespace_of(pod.metadata())));
  *group.sample.mutable_metadata()->mutable_labels() = labels;
  if (!terms.empty())
    *group.sample.mutable_spec()
         ->mutable_affinity()
         ->mutable_pod_anti_affinity()
         ->mutable_required_during_scheduling_ignored_during_execution() = terms;
  namespaces[group.sample.metadata().namespace_()].groups.push_back(&group);
  if (std::ranges::any_of(terms,
                          [](const auto& term) { return !term.namespaces().empty() || term.has_namespace_selector(); }))
    far_reaching_.push_back(&group);
  return group;
}

void Cluster::add_pod(const v1::Pod& pod) {
  read.emplace("pods");
  const bool terminating = !pod.metadata().deletion_timestamp().empty();
  if (is_finished(pod) && !terminating) return;
  StoredPod& stored = pods_.emplace_back(StoredPod{.bytes = pod.SerializeAsString(),
                                                   .priority = priority_of(pod),
                                                   .terminating = terminating,
                                                   .ready = condition_holds(pod.status().conditions(), "Ready")});
  if (!pod.spec().node_name().empty()) {
    ClusterNode& home = cluster_node(pod.spec().node_name());
    stored.cluster_node = &home;
    home.pods.push_back(&stored);
    if (home.node) charge_node(home, stored, pod);
  }
  if (is_finished(pod)) return;
  for (const v1::Volume& volume : pod.spec().volumes()) {
    const std::string claim = stored.cluster_node != nullptr ? claim_name_of(pod, volume) : "";
    if (claim.empty()) continue;
    const std::string ns(namespace_of(pod.metadata()));
    cluster_node(pod.spec().node_name()).claims.emplace_back(ns, claim);
    namespaces[ns].claim_users.emplace(claim, &stored);
  }
  PodGroup& group = group_of(pod);
  group.members.push_back(&stored);
  stored.group = &group;
  if (const std::string& node = pod.status().nominated_node_name(); !node.empty() && stored.cluster_node == nullptr) {
    if (const auto parsed = Pod::view(pod))
      cluster_node(node).nominated.push_back({qualified_name(pod.metadata()), pod.metadata().uid(), stored.priority,
                                              node_charge(*parsed, kAssumedKubernetesMinor), host_ports_of(*parsed),
                                              &group});
  }
  lowest_priority_ = std::min(lowest_priority_, priority_of(pod));
  has_resized_pods = has_resized_pods || pod.metadata().generation() > 1;
  longhorn.runs = longhorn.runs || has_key(pod.metadata().labels(), "longhorn.io/component");
  if (is_vm_launcher(pod)) launchers_.emplace(vm_name_of(pod), &stored);
}

const ClusterNode* Cluster::find_node(const std::string& name) const {
  const auto found = by_name_.find(name);
  return found == by_name_.end() || !found->second.node ? nullptr : &found->second;
}

const Namespace& Cluster::ns(std::string_view name) const {
  static const Namespace kEmpty;
  const auto found = namespaces.find(name);
  return found == namespaces.end() ? kEmpty : found->second;
}

std::vector<const StoredPod*> Cluster::launchers_of(const std::string& vm) const {
  std::vector<const StoredPod*> found;
  for (auto [each, end] = launchers_.equal_range(vm); each != end; ++each) found.push_back(each->second);
  return found;
}

std::string claim_name_of(const v1::Pod& pod, const v1::Volume& volume) {
  return volume.has_ephemeral() ? pod.metadata().name() + "-" + volume.name()
                                : volume.persistent_volume_claim().claim_name();
}

std::string vm_name_of(const v1::Pod& launcher) {
  const v1::OwnerReference* owner = controller_of(launcher.metadata());
  const bool owned = owner != nullptr && owner->kind() == "VirtualMachineInstance";
  return fmt::format("{}/{}", namespace_of(launcher.metadata()),
                     owned ? owner->name() : lookup(launcher.metadata().annotations(), "kubevirt.io/domain"));
}

}  // namespace headroom

// The pod that takes an evicted one's place.
#include "cluster/drain/plan.h"
#include "cluster/scheduler/limit_ranges.h"
#include "kubevirt/launcher.h"
#include "model/releases.h"
#include "model/requests.h"

namespace headroom {
namespace {

// By the source's agent, which sees the files, or else by the sizes in the VM's spec.
std::int64_t vm_disk_bytes(const DrainPlan& plan, const Departure& departure, std::vector<std::string>& unsized) {
  const std::int64_t declared = departure.vm->empty_disks.value();
  if (const auto seen = plan.view.vm_disk_bytes(departure.stored->cluster_node, departure.name))
    return std::max(declared, *seen);
  if (std::ranges::any_of(departure.vm->spec().volumes(),
                          [](const auto& each) { return each.has_container_disk() || each.has_ephemeral(); }))
    unsized.push_back(qualified_name(departure.vm->object.metadata()));
  return declared;
}

bool has_attachment_pod(const StoredPod& launcher) {
  const std::string name = qualified_name(launcher.object().metadata());
  return launcher.cluster_node != nullptr &&
         std::ranges::any_of(launcher.cluster_node->pods, [&](const StoredPod* other) {
           const v1::ObjectMeta metadata = other->object().metadata();
           const v1::OwnerReference* owner = controller_of(metadata);
           return lookup(metadata.labels(), "kubevirt.io") == "hotplug-disk" && owner != nullptr &&
                  fmt::format("{}/{}", namespace_of(metadata), owner->name()) == name;
         });
}

bool has_hotplugged_disks(const Departure& departure) {
  const auto plugged = [](const Vm::Object::Volume& each) {
    return each.persistent_volume_claim().hotpluggable() || each.data_volume().hotpluggable();
  };
  return std::ranges::any_of(departure.vm->spec().volumes(), plugged) || has_attachment_pod(*departure.stored);
}

void assume_once(DrainPlan& plan, const std::string& text) {
  if (std::ranges::count(plan.answer.assumptions(), text) == 0) plan.answer.add_assumptions(text);
}

v1::Pod next_launcher(DrainPlan& plan, const Departure& departure) {
  const Vm& vm = *departure.vm;
  const KubeVirt& kubevirt = plan.cluster.kubevirt;
  const v1::Pod& source = *departure.pod.object;
  if (!is_stored_whole(vm)) {
    assume_once(plan, "An instance that lacks its machine type or its memory is taken to need what its pod has now.");
  } else if (const auto doubt = release_caveat(vm, kubevirt)) {
    assume_once(plan, fmt::format("Not known: {}.", *doubt));
  }
  v1::Pod pod = render_successor(vm, source, kubevirt);
  if (departure.migrates()) confine_to_like_cpus(pod, vm, source, departure.stored->cluster_node->object(), kubevirt);
  set_automatic_limits(pod, vm, kubevirt, plan.cluster);
  return pod;
}

// Only amounts that the pod has: the others were taken from it by a webhook.
bool take_size(const ResourceList& size, StringMap& stated) {
  bool changed = false;
  for (const std::string_view resource : {kCpu, kMemory}) {
    if (!size.has(resource) || !has_key(stated, resource)) continue;
    changed = changed || Quantity::parse(lookup(stated, resource)) != size[resource];
    stated[std::string(resource)] = size[resource].str();
  }
  return changed;
}

// A resize in place changes the pod, and not its owner's template.
v1::Pod at_owners_size(DrainPlan& plan, const Departure& departure) {
  v1::Pod pod = *departure.pod.object;
  const v1::OwnerReference* owner = controller_of(pod.metadata());
  if (owner == nullptr || pod.metadata().generation() == 1 ||
      departure.stored->cluster_node->node->minor < since::kResizeInPlace)
    return pod;
  const auto sizes =
      plan.cluster.templates.find(fmt::format("{}/{}/{}", owner->kind(), namespace_of(pod.metadata()), owner->name()));
  const bool has_template = sizes != plan.cluster.templates.end();
  if (!has_template && pod.metadata().generation() > 1)
    assume_once(plan, "A pod that may have been resized, and whose owner was not read, keeps the size that it has.");
  if (!has_template && !resize_is_infeasible(departure.pod)) return pod;
  bool changed = false;
  if (has_template && pod.spec().has_resources()) {
    v1::Resources& stated = *pod.mutable_spec()->mutable_resources();
    changed = take_size(sizes->second.at("").requests, *stated.mutable_requests());
    take_size(sizes->second.at("").limits, *stated.mutable_limits());
  }
  for (auto* containers : {pod.mutable_spec()->mutable_init_containers(), pod.mutable_spec()->mutable_containers()}) {
    for (v1::Container& each : *containers) {
      Resources size = std::ranges::find(departure.pod.containers, each.name(), &Container::name)->granted;
      if (has_template && sizes->second.contains(each.name())) size = sizes->second.at(each.name());
      changed = take_size(size.requests, *each.mutable_resources()->mutable_requests()) || changed;
      take_size(size.limits, *each.mutable_resources()->mutable_limits());
    }
  }
  if (changed)
    assume_once(plan,
                "A pod that was resized comes back at its former size, unless a webhook such as VPA's changes it.");
  return pod;
}

}  // namespace

void derive_companions(const Cluster& cluster, Departure& departure) {
  const bool attached = departure.target != nullptr && has_attachment_pod(*departure.target);
  if (!attached && has_hotplugged_disks(departure))
    departure.attachment = with_namespace_defaults(render_attachment(*departure.pod.object, cluster.kubevirt), cluster);
  if (!departure.needs_launcher() || !has_persistent_state(*departure.vm)) return;
  const auto& claims = cluster.ns(namespace_of(departure.pod.metadata())).claims;
  Claim present;
  for (const v1::Volume& volume : departure.pod.spec().volumes()) {
    const auto claim = claims.find(volume.persistent_volume_claim().claim_name());
    if (volume.name() == "vm-state" && claim != claims.end()) present = claim->second;
  }
  // Both pods can share one that many nodes can mount.
  if (!present.for_many_nodes) departure.state_claim = present;
}

void derive_successor(DrainPlan& plan, Departure& departure, std::vector<std::string>& unsized) {
  if (departure.vm == nullptr) {
    departure.successor.emplace(plan.cluster, at_owners_size(plan, departure), Origin::kSuccessor);
    return;
  }
  Candidate& successor = departure.successor.emplace(plan.cluster, next_launcher(plan, departure), Origin::kSuccessor);
  successor.demand.disk.will_write(vm_disk_bytes(plan, departure, unsized));
  successor.demand.disk.to_volume = true;
  if (departure.attachment) successor.demand.requests.add(node_charge(*departure.attachment, kAssumedKubernetesMinor));
  successor.filtered.requests = successor.demand.requests;
}

}  // namespace headroom

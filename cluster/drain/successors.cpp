// The pod that takes an evicted one's place.
#include "cluster/drain/plan.h"
#include "cluster/scheduler/limit_ranges.h"
#include "kubevirt/launcher.h"

namespace headroom {
namespace {

// By the source's agent, which sees the files, or else by the sizes in the VM's spec.
std::int64_t vm_disk_bytes(const DrainPlan& plan, const Departure& departure, std::vector<std::string>& unsized) {
  const std::int64_t declared = departure.vm->empty_disks.value();
  if (const auto seen = plan.view.vm_disk_bytes(departure.stored->site, departure.name))
    return std::max(declared, *seen);
  if (std::ranges::any_of(departure.vm->spec().volumes(),
                          [](const auto& each) { return each.has_container_disk() || each.has_ephemeral(); }))
    unsized.push_back(qualified_name(departure.vm->object.metadata()));
  return declared;
}

bool has_hotplugged_disks(const Departure& departure) {
  const auto plugged = [](const Vm::Object::Volume& each) {
    return each.persistent_volume_claim().hotpluggable() || each.data_volume().hotpluggable();
  };
  const auto attaches = [&](const StoredPod* other) {
    const v1::ObjectMeta metadata = other->object().metadata();
    const v1::OwnerReference* owner = controller_of(metadata);
    return lookup(metadata.labels(), "kubevirt.io") == "hotplug-disk" && owner != nullptr &&
           fmt::format("{}/{}", namespace_of(metadata), owner->name()) == departure.name;
  };
  return std::ranges::any_of(departure.vm->spec().volumes(), plugged) ||
         std::ranges::any_of(departure.stored->site->pods, attaches);
}

v1::Pod next_launcher(const Cluster& cluster, const Departure& departure) {
  const Vm& vm = *departure.vm;
  const v1::Pod& source = *departure.pod.object;
  v1::Pod pod = render_successor(vm, source, cluster.kubevirt);
  if (departure.migrates()) confine_to_like_cpus(pod, vm, source, departure.stored->site->object(), cluster.kubevirt);
  if (!cluster.kubevirt.since({1, 5, 0})) return pod;
  const std::string_view space = namespace_of(source.metadata());
  for (const Quota& quota : cluster.quotas) {
    for (const std::string_view resource : {kCpu, kMemory}) {
      if (!quota.cluster_wide && quota.namespaces.contains(space) && quota.hard.has(fmt::format("limits.{}", resource)))
        set_automatic_limit(pod, vm, resource, cluster.ns(space).labels);
    }
  }
  return pod;
}

}  // namespace

void derive_successor(const DrainPlan& plan, Departure& departure, std::vector<std::string>& unsized) {
  if (departure.vm == nullptr) {
    departure.successor.emplace(plan.cluster, *departure.pod.object, Origin::kSuccessor);
    return;
  }
  Candidate& successor =
      departure.successor.emplace(plan.cluster, next_launcher(plan.cluster, departure), Origin::kSuccessor);
  successor.demand.disk.will_write(vm_disk_bytes(plan, departure, unsized));
  successor.demand.disk.to_volume = true;
  if (!has_hotplugged_disks(departure)) return;
  departure.attachment = with_namespace_defaults(render_attachment(successor.object()), plan.cluster);
  successor.demand.requests.add(node_charge(*departure.attachment, kAssumedKubernetesMinor));
}

}  // namespace headroom

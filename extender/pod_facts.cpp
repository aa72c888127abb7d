#include "extender/pod_facts.h"

#include "kube/objects.h"
#include "publish/pod_marks.h"

namespace headroom {
namespace {

// Without what the scheduler itself checks, and what differs between replicas.
v1::Pod shape_of(const v1::Pod& pod) {
  v1::Pod bare;
  v1::PodSpec& spec = *bare.mutable_spec();
  *spec.mutable_init_containers() = pod.spec().init_containers();
  *spec.mutable_containers() = pod.spec().containers();
  for (auto* containers : {spec.mutable_init_containers(), spec.mutable_containers()}) {
    for (v1::Container& each : *containers) each.clear_ports();
  }
  if (pod.spec().has_resources()) *spec.mutable_resources() = pod.spec().resources();
  if (pod.spec().has_os()) *spec.mutable_os() = pod.spec().os();
  if (is_critical(pod)) spec.set_priority(std::numeric_limits<int>::max());
  return bare;
}

}  // namespace

std::uint64_t id_of(std::string_view text) { return XXH64(text.data(), text.size(), 0); }

PodDemand PodShape::demand() const {
  v1::Pod pod;
  pod.ParseFromString(bytes);
  return PodDemand(*Pod::parse(std::move(pod)), 0);
}

PodFacts::PodFacts(const v1::Pod& object)
    : pending(object.status().phase().empty() || object.status().phase() == "Pending") {
  const std::string uid = uid_on_node(object);
  id = id_of(uid.empty() ? qualified_name(object.metadata()) : uid);
  mark = mark_of(uid);
  auto pod = Pod::view(object);
  if (!pod) return;
  const PodDemand demand(*std::move(pod));
  cpu_millis = std::min<std::int64_t>(demand.requests[kCpu].millis(), 1 << 30);
  constexpr std::int64_t kMostBytes = std::int64_t{1} << 50;  // so that sums stay in range
  disk_request = std::min(demand.requests[kEphemeralStorage].value(), kMostBytes);
  declared_writes = std::min(demand.writes.value_or(0), kMostBytes);
  writes_to_volume = demand.writes_to_volume;
  if (const std::string_view owner = lookup(object.metadata().labels(), "kubevirt.io/created-by"); !owner.empty()) {
    vm = id_of(owner);
    name = id_of(qualified_name(object.metadata()));
    migrating = has_key(object.metadata().labels(), "kubevirt.io/migrationJobUID");
    writes_to_volume = true;
  }
  const std::string& system = object.spec().os().name();
  shape.always = (!system.empty() && system != "linux") ||
                 std::ranges::any_of(demand.requests, [](const auto& each) { return is_extended(each.first); });
  const bool guaranteed = qos_of(demand.pod) == Qos::kGuaranteed;
  if (!guaranteed && !shape.always) return;
  for (const Container& container : demand.pod.containers) {
    if (guaranteed)
      shape.exclusive_cpus = container.role == PodContainer::Role::kInit
                                 ? std::max(shape.exclusive_cpus, exclusive_cpus_of(container))
                                 : shape.exclusive_cpus + exclusive_cpus_of(container);
  }
  shape.bytes = stable_bytes(shape_of(object));
  shape.id = id_of(shape.bytes);
}

}  // namespace headroom

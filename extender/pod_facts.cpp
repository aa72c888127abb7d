#include "extender/pod_facts.h"

#include "kube/objects.h"
#include "model/selectors.h"

namespace headroom {
namespace {

// Some 700 containers. A request may be 16 MiB, and many shapes are kept.
constexpr std::size_t kLargestShapeBytes = 64 << 10;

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
  if (tolerates_memory_pressure(pod)) spec.add_tolerations()->set_operator_("Exists");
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
    : priority(priority_of(object)),
      critical(is_critical(object)),
      terminating(!object.metadata().deletion_timestamp().empty()) {
  const std::string uid = uid_on_node(object);
  id = id_of(uid.empty() ? qualified_name(object.metadata()) : uid);
  mark = mark_of(uid);
  if (const std::string& node = object.status().nominated_node_name(); !node.empty()) nominated_node = id_of(node);
  const auto pod = Pod::view(object);
  if (!pod) return;
  const ResourceList requests = node_charge(*pod, 0);
  static_cast<Footprint&>(*this) = Footprint(*pod, requests);
  cpu_millis = std::min<std::int64_t>(requests[kCpu].millis(), 1 << 30);
  memory_bytes = std::min(requests[kMemory].value(), std::int64_t{1} << 46);
  if (const std::string_view owner = lookup(object.metadata().labels(), "kubevirt.io/created-by"); !owner.empty()) {
    vm = id_of(owner);
    name = id_of(qualified_name(object.metadata()));
  }
  const std::string& system = object.spec().os().name();
  if (!guaranteed && !extended && (system.empty() || system == "linux")) return;
  if (std::string bytes = stable_bytes(shape_of(object)); bytes.size() <= kLargestShapeBytes)
    shape = {.bytes = bytes, .id = id_of(bytes)};
}

}  // namespace headroom

#include "kubelet/pod_resources.h"

#include <map>
#include <set>
#include "model/cpu_set.h"
#include "pod_resources.pb.h"

#include "base/document/json.h"

namespace headroom {
namespace {

std::string cpu_list_of(const google::protobuf::RepeatedField<std::int64_t>& ids) {
  CpuSet cpus;
  for (const std::int64_t id : ids) cpus.add(static_cast<int>(id));
  return cpus.str();
}

v1::PodResources allocatable_part(const podresources::v1::AllocatableResponse& allocatable) {
  v1::PodResources resources;
  resources.set_allocatable_cpus(cpu_list_of(allocatable.cpu_ids()));
  resources.set_devices_known(true);
  // The kubelet sends one item for each id and node.
  std::map<std::pair<std::string, std::vector<int>>, std::set<std::string>> groups;
  for (const auto& each : allocatable.devices()) {
    std::vector<int> nodes;
    for (const auto& node : each.topology().nodes()) nodes.push_back(static_cast<int>(node.id()));
    groups[{each.resource_name(), nodes}].insert(each.device_ids().begin(), each.device_ids().end());
  }
  for (const auto& [place, ids] : groups) {
    v1::PluginDevices& devices = *resources.add_devices();
    devices.set_resource(place.first);
    devices.mutable_numa_nodes()->Assign(place.second.begin(), place.second.end());
    devices.mutable_ids()->Assign(ids.begin(), ids.end());
  }
  return resources;
}

}  // namespace

Result<v1::PodResources> parse_allocatable_resources(std::string_view text) {
  const auto document = Json::parse_document(text);
  if (!document) return document.error();
  podresources::v1::AllocatableResponse allocatable;
  HEADROOM_TRY(document->decode(allocatable));
  if (allocatable.devices().empty() && allocatable.cpu_ids().empty() && (*document)["memory"].is_null() &&
      !document->members().empty()) {
    return failure("it is not the reply of the kubelet's GetAllocatableResources");
  }
  return allocatable_part(allocatable);
}

Result<v1::PodResources> read_pod_resources(UnaryClient& client) {
  const podresources::v1::Empty nothing;
  podresources::v1::ListResponse list;
  podresources::v1::AllocatableResponse allocatable;
  HEADROOM_TRY(client.call("/v1.PodResourcesLister/List", nothing, list));
  HEADROOM_TRY(client.call("/v1.PodResourcesLister/GetAllocatableResources", nothing, allocatable));
  v1::PodResources resources = allocatable_part(allocatable);
  for (const auto& pod : list.pod_resources()) {
    for (const auto& container : pod.containers()) {
      if (container.cpu_ids().empty()) continue;
      v1::PodResources::Assignment& assignment = *resources.add_assignments();
      assignment.set_pod(pod.namespace_() + "/" + pod.name());
      assignment.set_container(container.name());
      assignment.set_cpus(cpu_list_of(container.cpu_ids()));
    }
  }
  return resources;
}

}  // namespace headroom

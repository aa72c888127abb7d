#include "kubelet/pod_resources.h"

#include "model/cpu_set.h"
#include "pod_resources.pb.h"

namespace headroom {
namespace {

std::string cpu_list_of(const google::protobuf::RepeatedField<std::int64_t>& ids) {
  CpuSet cpus;
  for (const std::int64_t id : ids) cpus.add(static_cast<int>(id));
  return cpus.str();
}

}  // namespace

Result<v1::PodResources> read_pod_resources(UnaryClient& client) {
  const podresources::v1::Empty nothing;
  podresources::v1::ListResponse list;
  podresources::v1::AllocatableResponse allocatable;
  HEADROOM_TRY(client.call("/v1.PodResourcesLister/List", nothing, list));
  HEADROOM_TRY(client.call("/v1.PodResourcesLister/GetAllocatableResources", nothing, allocatable));
  v1::PodResources resources;
  resources.set_allocatable_cpus(cpu_list_of(allocatable.cpu_ids()));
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

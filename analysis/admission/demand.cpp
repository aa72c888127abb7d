#include "analysis/admission/demand.h"

#include "model/releases.h"

namespace headroom {

PodDemand::PodDemand(Pod source, std::optional<std::int64_t> declared_writes)
    : pod(std::move(source)),
      requests(node_charge(pod, 0)),  // releases differ only over a status
      ports(host_ports_of(pod)),
      disk(pod, requests),
      qos_(qos_of(pod)),
      pod_level_(has_pod_level_resources(pod)) {
  if (!declared_writes) return;
  disk.request = 0;
  disk.writes = std::min(*declared_writes, kMostDiskBytes);
}

Qos PodDemand::qos(int minor) const {
  return pod.spec().has_resources() && !pod_level_ && minor >= since::kPodLevelResources &&
                 minor < since::kEmptyPodResourcesIgnored
             ? Qos::kBestEffort
             : qos_;
}

}  // namespace headroom

#include "analysis/admission/demand.h"

#include <algorithm>

#include "model/cpu_set.h"
#include "model/names.h"

namespace headroom {

PodDemand::PodDemand(Pod source, std::optional<std::int64_t> declared_writes)
    : pod(std::move(source)),
      requests(node_charge(pod, 0)),  // releases differ only over a status
      ports(host_ports_of(pod)),
      writes(declared_writes),
      writes_to_volume(std::ranges::any_of(
          pod.spec().volumes(),
          [](const v1::Volume& each) { return each.has_empty_dir() && each.empty_dir().medium().empty(); })),
      qos_(qos_of(pod)),
      pod_level_(has_pod_level_resources(pod)) {
  if (const auto stated = parse_amount("", lookup(pod.metadata().annotations(), kWritesAnnotation)); stated && !writes)
    writes = stated->value();
}

Qos PodDemand::qos(int minor) const {
  return pod.spec().has_resources() && !pod_level_ && minor >= 34 && minor < 37 ? Qos::kBestEffort : qos_;
}

int exclusive_cpus_of(const Container& container) {
  const std::int64_t millis = container.requests[kCpu].millis();
  return millis % 1000 != 0
             ? 0
             : static_cast<int>(std::min<std::int64_t>(millis / 1000, std::int64_t{2} * CpuSet::kMaxCpus));
}

}  // namespace headroom

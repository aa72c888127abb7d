#include "model/footprint.h"

#include "model/requests.h"

namespace headroom {

Footprint::Footprint(const Pod& pod, const ResourceList& requests)
    : disk(pod, requests),
      mark(mark_of(uid_on_node(*pod.object))),
      guaranteed(qos_of(pod) == Qos::kGuaranteed),
      extended(std::ranges::any_of(requests, [](const auto& each) { return is_extended(each.first); })),
      pending(is_pending(*pod.object)),
      migration_target(is_migration_target(*pod.object)) {
  if (guaranteed && !has_pod_level_resources(pod)) exclusive_cpus = peak_exclusive_cpus(pod.containers);
}

}  // namespace headroom

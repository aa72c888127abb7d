// What a pod asks for, as the scheduler, the kubelet and quota count it.
#pragma once

#include <functional>

#include "model/pod.h"
#include "model/spellings.h"

namespace headroom {

enum class Qos { kBestEffort, kBurstable, kGuaranteed };
inline constexpr Spellings<Qos, 3> kQosNames{{"BestEffort", "Burstable", "Guaranteed"}};

// The most that the containers need at any one time. `amounts_of` gives a container's ResourceList.
template <class Containers, class AmountsOf>
ResourceList peak_of(const Containers& containers, AmountsOf amounts_of) {
  ResourceList lasting;
  ResourceList peak;
  for (const auto& container : containers) {
    if (container.role == PodContainer::Role::kInit) {
      ResourceList own = std::invoke(amounts_of, container);
      own.add(lasting);
      peak.raise(own);
    } else {
      lasting.add(std::invoke(amounts_of, container));
    }
  }
  lasting.raise(peak);
  return lasting;
}

bool resize_is_infeasible(const Pod& pod);
bool has_pod_level_resources(const Pod& pod);
// As the API server of that release does for a new pod.
void default_pod_level(Pod& pod, int kubernetes_minor);
Qos qos_of(const Pod& pod);

// What a container of a pinned pod gets for itself under the static policy. Zero for a fraction.
int exclusive_cpus_of(const Container& container);
int peak_exclusive_cpus(const std::vector<Container>& containers);

// Init containers, sidecars, pod-level resources, a resize under way and overhead, as that release's scheduler counts.
ResourceList pod_requests(const Pod& pod, int kubernetes_minor);
// The pod's own status includes its overhead, so the scheduler then charges that twice.
bool is_charged_by_pod_status(const Pod& pod, int kubernetes_minor);
// What its kubelet leaves out of that when it admits another pod: the second overhead, and a resize that waits.
ResourceList scheduler_only_requests(const Pod& pod, int kubernetes_minor);
// The scheduler's, with one of "pods": what it takes of a node.
ResourceList node_charge(const Pod& pod, int kubernetes_minor);
// Overhead is added only to limits that are not zero.
ResourceList pod_limits(const Pod& pod);
// Of the pod's own cgroup. Zero unless the pod has a limit, or every container does.
Quantity pod_memory_limit(const Pod& pod);
// The request by which the kubelet ranks a pod for eviction.
Quantity eviction_request(const Pod& pod, std::string_view resource, int kubernetes_minor);

}  // namespace headroom

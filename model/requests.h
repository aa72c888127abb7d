// What a pod asks for, as the scheduler, the kubelet and quota count it.
#pragma once

#include "model/pod.h"

namespace headroom {

enum class Qos { kBestEffort, kBurstable, kGuaranteed };

// Fills in missing requests from limits, as the API server does. Changes nothing in a pod that it has defaulted.
void apply_defaults(v1::Pod& pod);

bool has_pod_level_resources(const v1::Pod& pod);
Qos qos_of(const v1::Pod& pod);

// Init containers, sidecars, pod-level resources, a resize under way and overhead, by the rules of that release.
ResourceList pod_requests(const v1::Pod& pod, int kubernetes_minor);
// Overhead is added only to limits that are not zero.
ResourceList pod_limits(const v1::Pod& pod);
// The request by which the kubelet ranks a pod for eviction.
Quantity eviction_request(const v1::Pod& pod, std::string_view resource, int kubernetes_minor);

}  // namespace headroom

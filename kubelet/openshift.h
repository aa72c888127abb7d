// What OpenShift's operators make of a KubeletConfig or a PerformanceProfile. Pure.
#pragma once

#include "base/document/json.h"
#include "headroom/v1/snapshot.pb.h"

namespace headroom {

// Refuses one of the wrong shape, and one that its operator would refuse.
Status check_openshift_object(const Json& object);
// Adds what the Machine Config Operator starts from, if the node is OpenShift's.
void add_openshift_base(const Json& object, const v1::Snapshot& node, v1::Kubelet& kubelet);

}  // namespace headroom

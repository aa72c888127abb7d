// The KubeletConfiguration that OpenShift's Node Tuning Operator makes of a PerformanceProfile. Pure.
#pragma once

#include "base/document/json.h"
#include "headroom/v1/snapshot.pb.h"

namespace headroom {

Result<Json> config_of_profile(const Json& profile);

v1::Topology without_huge_pages(v1::Topology topology);
// Takes its offlined CPUs and its threads under nosmt away, and sets its huge pages aside. A topology that was read
// under the profile stays as it is.
Status apply_profile(const Json& profile, v1::Topology& topology);
std::vector<std::string> unknown_profile_fields(const Json& profile);

}  // namespace headroom

// The KubeletConfiguration that OpenShift's Node Tuning Operator makes of a PerformanceProfile. Pure.
#pragma once

#include "base/document/json.h"
#include "headroom/v1/snapshot.pb.h"

namespace headroom {

Result<Json> config_of_profile(const Json& profile);

// If `text` holds a PerformanceProfile: takes its offlined CPUs and its threads under nosmt away, and sets its huge
// pages aside. A topology that was read under the profile stays as it is.
Status apply_profile(std::string_view text, v1::Topology& topology, std::vector<std::string>& unknown_fields);

}  // namespace headroom

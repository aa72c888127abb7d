// The KubeletConfiguration that OpenShift's Node Tuning Operator makes of a PerformanceProfile. Pure.
#pragma once

#include "base/document/json.h"

namespace headroom {

Result<Json> config_of_profile(const Json& profile);

}  // namespace headroom

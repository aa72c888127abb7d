// Each pod's disk usage, as the kubelet counts it and in truth.
#pragma once

#include "analysis/context.h"

namespace headroom {

struct PodGrowth {
  std::string pod;
  std::string device;
  double bytes_per_second = 0;
  double inodes_per_second = 0;
};

// Fills `storage.pods` and `storage.growing`, and raises HiddenDiskUsage.
std::vector<PodGrowth> account_pod_storage(Context& context);

}  // namespace headroom

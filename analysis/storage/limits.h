// emptyDir, pod and container storage limits.
#pragma once

#include "analysis/forecast/owners.h"
#include "analysis/storage/usage.h"

namespace headroom {

struct StorageLimit {
  enum class Kind { kEmptyDir, kPod, kContainer };

  bool is_reached() const { return used.bytes > limit; }
  bool enforced() const { return exemption.empty(); }

  const PodState* pod = nullptr;
  Kind kind = Kind::kPod;
  std::string name;  // of the volume or the container
  std::int64_t limit = 0;
  UsageSum used;
  std::string exemption;              // why the kubelet will not evict for all of that
  std::optional<OwnOutlook> outlook;  // absent while next to nothing of it is used
};
inline constexpr Spellings<StorageLimit::Kind, 3> kLimitKindNames{{"EMPTY_DIR", "POD", "CONTAINER"}};

// By pod.
std::vector<StorageLimit> forecast_limits(const NodeState& node, Owners& owners);

}  // namespace headroom

// What a quota charges a new pod.
#pragma once

#include "model/cluster.h"

namespace headroom {

bool quota_covers(const Quota& quota, const Pod& pod);

struct QuotaKey {
  std::string_view resource;
  bool is_limit = false;
};

// Nothing for a key that does not concern pods.
std::optional<QuotaKey> parse_quota_key(std::string_view key);

Quantity charge_of(const Pod& pod, const QuotaKey& key);
// A quota on cpu or memory refuses a pod unless each container states that value.
bool leaves_unstated(const Pod& pod, const QuotaKey& key);
// Counted from the pods where its controller has not filled it in yet.
Quantity used_of(const Cluster& cluster, const Quota& quota, std::string_view key);

}  // namespace headroom

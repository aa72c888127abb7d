// The fix for a quota that is too small.
#pragma once

#include "analysis/fixes/search.h"
#include "model/namespace_limits.h"

namespace headroom {

// `needed` is by the quota's own keys. `passes` asks the question again, of a copy of the quota.
std::vector<v1::Fix> fixes_for_quota(const Quota& quota, const ResourceList& needed,
                                     const std::function<bool(const Quota&)>& passes);

}  // namespace headroom

// emptyDir, pod and container storage limits.
#pragma once

#include "analysis/context.h"

namespace headroom {

// Fills `storage.limits`, and raises StorageLimitForecast.
void forecast_limits(Context& context);

}  // namespace headroom

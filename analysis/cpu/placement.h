// Whether containers really run where the CPU Manager put them.
#pragma once

#include "analysis/context.h"

namespace headroom {

// CpusetDrift, ExclusiveCpuOnReserved and InheritedAffinity.
void check_placement(Context& context);

}  // namespace headroom

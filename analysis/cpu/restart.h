// The checks that a starting kubelet makes of its CPU checkpoint.
#pragma once

#include "analysis/context.h"

namespace headroom {

// KubeletRestartUnsafe.
void check_restart(Context& context);

}  // namespace headroom

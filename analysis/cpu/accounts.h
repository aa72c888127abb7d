// The report's `topology` and `cpu`: the kubelet's figures, then the corrections.
#pragma once

#include "analysis/context.h"

namespace headroom {

void account_cpus(Context& context);

}  // namespace headroom

// A pod's declared overhead beside what it is measured to cost the host.
#pragma once

#include "analysis/context.h"

namespace headroom {

// Fills `overheads`, and raises OverheadMismatch.
void account_overhead(Context& context);

}  // namespace headroom

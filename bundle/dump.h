// `kubectl cluster-info dump` prints each pod's log between its lists.
#pragma once

#include "base/pieces.h"

namespace headroom {

// Any other text passes as it is.
Pieces without_logs(Pieces text);

}  // namespace headroom

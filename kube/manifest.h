// The pod that a user's manifest describes. Pure.
#pragma once

#include "kube/objects.h"

namespace headroom {

// A Pod, or a workload's template, without a status. Other kinds of object beside it are passed over. A field under
// `spec` that is misspelt, misplaced or of the wrong type is refused.
Result<Pod> pod_from_manifest(std::string_view text);

}  // namespace headroom

// A Node from the text of `kubectl describe node`. Pure.
#pragma once

#include "base/result.h"
#include "headroom/v1/objects.pb.h"

namespace headroom {

bool is_node_description(std::string_view text);
// Its table of pods is passed over: it shows neither containers nor a pod's class.
Result<v1::Node> node_from_description(std::string_view text);

}  // namespace headroom

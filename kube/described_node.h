// A Node from the text of `kubectl describe node`. Pure.
#pragma once

#include "base/result.h"
#include "headroom/v1/objects.pb.h"

namespace headroom {

struct DescribedNode {
  v1::Node node;
  google::protobuf::Map<std::string, std::string> requests;  // of all its pods
};

bool is_node_description(std::string_view text);
// The description's table of pods is passed over: it shows neither containers nor a pod's class.
Result<DescribedNode> node_from_description(std::string_view text);

}  // namespace headroom

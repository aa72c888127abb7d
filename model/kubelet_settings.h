// A KubeletConfiguration as a flat list.
#pragma once

#include <map>
#include <string>

#include "headroom/v1/snapshot.pb.h"

namespace headroom {

// The values that are set, by names such as "maxPods" and "evictionHard[nodefs.available]".
std::map<std::string, std::string> flatten_settings(const v1::KubeletConfiguration& config);

}  // namespace headroom

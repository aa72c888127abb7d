// kubectl's preferences, as far as they say which credential plugins may run. Internal to this folder.
#pragma once

#include <string>

#include "base/result.h"

namespace headroom {

// $KUBERC, or ~/.kube/kuberc. Empty if there is none, or it is turned off.
std::string find_kuberc();

// Fails unless the file's policy lets `command` run.
Status check_plugin_policy(const std::string& kuberc, const std::string& command);

}  // namespace headroom

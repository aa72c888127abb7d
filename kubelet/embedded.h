// The flags of a kubelet that runs inside another program, whose command line does not show them.
#pragma once

#include <string>
#include <vector>

#include "base/host_root.h"

namespace headroom {

// `own` is k3s's command line, from its process or from the Node's annotation.
std::vector<std::string> k3s_arguments(const HostRoot& root, const std::vector<std::string>& own);
std::vector<std::string> microk8s_arguments(const HostRoot& root);

}  // namespace headroom

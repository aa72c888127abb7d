// The node's pods without the API server.
#pragma once

#include <string>
#include <vector>

#include "base/host_root.h"
#include "cri/reader.h"
#include "model/readings.h"

namespace headroom {

// Named as the kubelet names them. A manifest that cannot be read is passed over, as the kubelet passes over it.
std::vector<v1::Pod> read_static_pods(const HostRoot& root, const std::string& path, const std::string& node_name);

// One pod for each ready sandbox. Its spec is the API server's last, or its static manifest, or else is worked back
// from its CPU shares. Pure.
v1::Pods estimate_pods(const RuntimeState& runtime, const PodList& last_known, const std::vector<v1::Pod>& static_pods);

}  // namespace headroom

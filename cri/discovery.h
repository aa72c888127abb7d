// Finds the container runtime: its socket and its process.
#pragma once

#include <optional>
#include <string>

#include "base/host_root.h"
#include "base/instant.h"
#include "base/process.h"
#include "model/cpu_set.h"

namespace headroom {

// The host's path of the socket that the user named, or else of the kubelet's endpoint, or else of the first well-known
// one that exists. Empty if there is none.
std::string find_runtime_socket(const HostRoot& root, const std::string& named, const std::string& kubelet_endpoint);

class RuntimeProcess {
 public:
  // The affinity mask that containers may inherit. `runtime_name` is as CRI gives it.
  std::optional<CpuSet> affinity(const HostRoot& root, const std::string& runtime_name);

 private:
  std::optional<Process> process_;
  Uptime next_search_;
};

}  // namespace headroom

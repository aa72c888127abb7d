#include "cri/discovery.h"

#include "base/clock.h"
#include "base/file.h"

namespace headroom {
namespace {

std::string endpoint_path(const std::string& endpoint) {
  constexpr std::string_view kScheme = "unix://";
  return endpoint.starts_with(kScheme) ? endpoint.substr(kScheme.size()) : endpoint;
}

}  // namespace

std::string find_runtime_socket(const HostRoot& root, const std::string& named, const std::string& kubelet_endpoint) {
  if (!named.empty()) return endpoint_path(named);
  // While the kubelet's runtime is down, another that happens to run here is no substitute.
  if (!kubelet_endpoint.empty()) return endpoint_path(kubelet_endpoint);
  // The distributions' own come first: Docker's containerd may run beside them.
  for (const char* path : {"/run/k3s/containerd/containerd.sock", "/run/k0s/containerd.sock",
                           "/var/snap/microk8s/common/run/containerd.sock", "/run/crio/crio.sock",
                           "/run/cri-dockerd.sock", "/run/containerd/containerd.sock"}) {
    if (path_exists(root.resolve(path))) return path;
  }
  return "";
}

std::optional<CpuSet> RuntimeProcess::affinity(const HostRoot& root, const std::string& runtime_name) {
  const std::string name = runtime_name == "cri-o" ? "crio" : runtime_name;
  if (process_ && process_->name() != name) process_.reset();
  if (!process_ && !name.empty() && uptime() >= next_search_) {
    const std::vector<Process> found = find_daemons(root.plain("/proc"), {name});
    if (!found.empty()) process_ = found.front();
    next_search_ = found.empty() ? uptime() + 1min : Uptime();
  }
  const std::string list = process_ ? process_->status("Cpus_allowed_list") : "";
  return list.empty() ? std::nullopt : CpuSet::parse(list);
}

}  // namespace headroom

// Where the kubelet and the runtimes put pods in the cgroup tree.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/file.h"
#include "base/host_root.h"

namespace headroom {

// Where the hierarchy is, for this process. libcgroup keeps global state: call it once, before any thread starts.
std::string find_cgroup_mount(const HostRoot& root);

// The pods' top cgroup, relative to the mount. `configured_root` is the kubelet's cgroupRoot.
std::optional<std::string> find_pods_cgroup(const Directory& mount, std::string_view configured_root);

// From a directory's name under either driver. Nothing if it is not a pod's.
std::optional<std::string> pod_uid_of(std::string_view name);
// The container's or sandbox's id, or else the name itself.
std::string child_id_of(std::string_view name);

// `visit` gets each pod's UID and cgroup, and its QoS class's cgroup, which is `top` for a Guaranteed pod.
using PodVisitor = std::function<void(const std::string& uid, const Directory& pod, const Directory& parent)>;
void for_each_pod_cgroup(const Directory& top, const PodVisitor& visit);

// Cheap for the usual cgroup that has none.
std::vector<std::string> child_cgroups(const Directory& parent, const std::string& name);
// The ids in `file`, cgroup.procs or cgroup.threads, of a cgroup and all below it.
std::vector<int> cgroup_members(const Directory& parent, const std::string& name, const char* file);

struct PodProcess {
  std::string uid;
  int pid = 0;
};
std::vector<PodProcess> list_pod_processes(const std::string& top_path);

}  // namespace headroom

#include "cgroup/layout.h"

#include <libcgroup.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstdlib>
#include <deque>

#include "base/text.h"

namespace headroom {
namespace {

// A pod may make cgroups of its own.
constexpr std::size_t kMostNestedCgroups = 256;

bool is_pods_cgroup(std::string_view name) {
  return name == "kubepods" || name == "kubepods.slice" || name.ends_with("-kubepods.slice");
}

std::string_view without_suffix(std::string_view name, std::string_view suffix) {
  return name.ends_with(suffix) ? name.substr(0, name.size() - suffix.size()) : name;
}

bool holds_pods(const Directory& top) {
  const auto is_pod = [](const std::string& name) { return pod_uid_of(name).has_value(); };
  const std::vector<std::string> names = top.subdirectories();
  return std::ranges::any_of(names, is_pod) || std::ranges::any_of(names, [&](const std::string& qos) {
           return std::ranges::any_of(child_cgroups(top, qos), is_pod);
         });
}

}  // namespace

std::string find_cgroup_mount(const HostRoot& root) {
  std::string mount = root.plain("/sys/fs/cgroup");
  // libcgroup knows only this process's own mounts.
  if (char* point = nullptr; root.is_own_root() && cgroup_init() == 0 &&
                             cgroup_get_subsys_mount_point("cpuset", &point) == 0 && point != nullptr) {
    const std::string found = point;
    std::free(point);
    mount = path_exists(found + "/cgroup.controllers") ? found : parent_path(found);
  }
  return mount;
}

std::optional<std::string> find_pods_cgroup(const Directory& mount, std::string_view configured_root) {
  constexpr std::size_t kDeepest = 5;
  std::string plain = ".";
  std::string sliced = ".";
  std::string prefix;
  for (const std::string_view part : split(configured_root, '/')) {
    if (part.empty()) continue;
    std::string escaped(part);
    std::ranges::replace(escaped, '-', '_');
    plain += fmt::format("/{}", part);
    sliced += fmt::format("/{}{}.slice", prefix, escaped);
    prefix += escaped + "-";
  }
  // The tree of a driver that is no longer in use lingers, but holds no pods.
  std::optional<std::string> empty_tree;
  for (const std::string& path : {fmt::format("{}/{}kubepods.slice", sliced, prefix), plain + "/kubepods"}) {
    const auto top = mount.child(path);
    if (!top) continue;
    if (holds_pods(*top)) return path;
    if (!empty_tree) empty_tree = path;
  }
  if (empty_tree) return empty_tree;

  // The shallowest, since a pod may hold a whole node.
  for (std::deque<std::string> todo{"."}; !todo.empty(); todo.pop_front()) {
    for (const std::string& name : child_cgroups(mount, todo.front())) {
      std::string path = todo.front() + "/" + name;
      if (is_pods_cgroup(name)) return path;
      if (split(path, '/').size() <= kDeepest) todo.push_back(std::move(path));
    }
  }
  return std::nullopt;
}

std::optional<std::string> pod_uid_of(std::string_view name) {
  const bool slice = name.ends_with(".slice");
  if (slice) name = without_suffix(name, ".slice").substr(name.rfind('-') + 1);
  if (!name.starts_with("pod") || name.size() == 3) return std::nullopt;
  std::string uid(name.substr(3));
  if (slice) std::ranges::replace(uid, '_', '-');
  return uid;
}

std::string child_id_of(std::string_view name) {
  if (name.starts_with("crio-conmon-")) return std::string(name);
  for (const std::string_view prefix : {"cri-containerd-", "crio-", "docker-"}) {
    if (name.starts_with(prefix)) return std::string(without_suffix(name, ".scope").substr(prefix.size()));
  }
  return std::string(name);
}

void for_each_pod_cgroup(const Directory& top, const PodVisitor& visit) {
  const auto visit_if_pod = [&](const Directory& parent, const std::string& name) {
    const auto uid = pod_uid_of(name);
    if (!uid) return false;
    if (const auto pod = parent.child(name)) visit(*uid, *pod, parent);
    return true;
  };
  for (const std::string& name : top.subdirectories()) {
    if (visit_if_pod(top, name)) continue;
    const auto qos = top.child(name);
    if (!qos) continue;
    for (const std::string& inner : qos->subdirectories()) visit_if_pod(*qos, inner);
  }
}

std::vector<std::string> child_cgroups(const Directory& parent, const std::string& name) {
  // A directory has two links, and one more for each subdirectory.
  struct stat info {};
  if (::fstatat(parent.fd(), name.c_str(), &info, 0) != 0 || info.st_nlink == 2) return {};
  const auto directory = parent.child(name);
  return directory ? directory->subdirectories() : std::vector<std::string>();
}

std::vector<int> cgroup_members(const Directory& parent, const std::string& name, const char* file) {
  std::vector<int> ids;
  std::vector<std::string> paths{name};
  for (std::size_t i = 0; i < paths.size() && i < kMostNestedCgroups; ++i) {
    const std::string text = parent.read(paths[i] + "/" + file).value_or("");
    for (const std::string_view word : split_whitespace(text)) {
      // A process outside our PID namespace reads as 0.
      if (const auto id = parse_int(word); id > 0) ids.push_back(static_cast<int>(*id));
    }
    for (const std::string& child : child_cgroups(parent, paths[i])) paths.push_back(paths[i] + "/" + child);
  }
  return ids;
}

std::vector<PodProcess> list_pod_processes(const std::string& top_path) {
  std::vector<PodProcess> processes;
  const auto top = Directory::open(top_path);
  if (!top) return processes;
  for_each_pod_cgroup(*top, [&](const std::string& uid, const Directory& pod, const Directory&) {
    for (const std::string& child : pod.subdirectories()) {
      for (const int pid : cgroup_members(pod, child, "cgroup.procs")) processes.push_back({uid, pid});
    }
  });
  return processes;
}

}  // namespace headroom

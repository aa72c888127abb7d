#include "storage/pod_mounts.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <set>

#include "base/process.h"
#include "storage/usage/file_status.h"

namespace headroom {

std::map<std::string, std::string> writable_host_directories(const std::string& proc_path, std::span<const int> pids,
                                                             const std::vector<Mount>& host) {
  constexpr std::size_t kMostTables = 64;
  std::map<std::string, std::string> directories;
  std::set<std::uint64_t> namespaces;
  std::size_t tables = 0;
  for (const int pid : pids) {
    const auto ns = status_of_target(AT_FDCWD, fmt::format("{}/{}/ns/mnt", proc_path, pid).c_str());
    if (ns && !namespaces.insert(ns->inode).second) continue;
    if (++tables > kMostTables) break;
    for (const Mount& mount : parse_mountinfo(Process(proc_path, pid).read("mountinfo"))) {
      if (mount.read_only || !mount.source.starts_with("/dev/")) continue;
      if (const std::string path = host_path_of(mount, host); !path.empty()) directories[path] = mount.device;
    }
  }
  return directories;
}

}  // namespace headroom

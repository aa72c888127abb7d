// The host's directories that a pod can write to: its hostPath volumes and its local PersistentVolumes.
#pragma once

#include <map>
#include <span>

#include "base/mountinfo.h"

namespace headroom {

// From its processes' mount tables. Gives each directory on a disk with its device's number, and `host` is the host's
// own table.
std::map<std::string, std::string> writable_host_directories(const std::string& proc_path, std::span<const int> pids,
                                                             const std::vector<Mount>& host);

}  // namespace headroom

// The mount table, as /proc/PID/mountinfo gives it.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace headroom {

struct Mount {
  std::string device;  // "major:minor"
  std::string point;
  std::string type;
  std::string source;
  std::string upper_directory;  // of an overlay
  std::string root;             // the directory of the filesystem that is mounted
  bool read_only = false;
};

// Lines that make no sense are left out.
std::vector<Mount> parse_mountinfo(std::string_view text);
// The mount that holds `path`: the deepest, and of those the last. Null if there is none.
const Mount* mount_holding(const std::vector<Mount>& mounts, std::string_view path);

// Where the directory that a container has as `inner` lies among the host's mounts. Empty if the host does not show it.
std::string host_path_of(const Mount& inner, const std::vector<Mount>& host);

}  // namespace headroom

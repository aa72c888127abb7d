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
};

// Lines that make no sense are left out.
std::vector<Mount> parse_mountinfo(std::string_view text);
// The mount that holds `path`: the deepest, and of those the last. Null if there is none.
const Mount* mount_holding(const std::vector<Mount>& mounts, std::string_view path);

}  // namespace headroom

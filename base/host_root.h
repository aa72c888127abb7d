// The host's files, as seen from where its root is mounted.
#pragma once

#include <string>
#include <string_view>

#include "base/result.h"

namespace headroom {

class HostRoot {
 public:
  explicit HostRoot(std::string directory = "/");

  // Where a path of the host is for this process. Symlinks are followed as the host would follow them, so an absolute
  // one stays below the root. Parts that do not exist are kept as they are.
  std::string resolve(std::string_view host_path) const;
  // The path, with no look for symlinks, for /proc and /sys.
  std::string plain(std::string_view host_path) const { return prefix_ + std::string(host_path); }
  Result<std::string> read(std::string_view host_path) const;
  bool is_own_root() const { return prefix_.empty(); }

 private:
  std::string prefix_;  // empty for "/"
};

}  // namespace headroom

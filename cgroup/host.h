// The machine's memory and PIDs, and what runs outside the pods.
#pragma once

#include <string>

#include "base/file.h"
#include "headroom/v1/snapshot.pb.h"

namespace headroom {

struct HostPaths {
  std::string mount;
  std::string pods;  // their top cgroup, or empty
  std::string proc;
};

class HostReader {
 public:
  // Sets the Snapshot's `gauges` and `host`.
  Status read(const HostPaths& paths, v1::Snapshot& snapshot);

 private:
  void add_units(const HostPaths& paths, std::int64_t host_bytes, v1::Host& host);

  // The units are read again when the host's use has moved, and every few minutes.
  std::vector<v1::Host::Unit> units_;
  std::int64_t bytes_at_units_ = 0;
  int readings_until_units_ = 0;
};

}  // namespace headroom

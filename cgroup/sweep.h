// Which pods' cgroups need not be read again. Most pods share the ordinary CPUs and hold steady, so they take turns.
#pragma once

#include <optional>
#include <unordered_map>

#include "headroom/v1/snapshot.pb.h"

namespace headroom {

class CgroupSweep {
 public:
  // Starts a reading. `snapshot` has its pods and checkpoint, and outlives the reading.
  void begin(const v1::Snapshot& snapshot);
  // The pod's last reading, unless its turn has come or something has changed. `all_cpus` are those of the pods' top
  // cgroup, and `memory` is the pod's memory.current.
  const v1::Cgroups::Pod* last_reading(const std::string& uid, const std::string& all_cpus,
                                       std::optional<std::int64_t> memory);
  void keep(const v1::Cgroups::Pod& pod, std::optional<std::int64_t> memory);

 private:
  struct Entry {
    v1::Cgroups::Pod reading;
    std::optional<std::int64_t> memory;
    const v1::Pod* pod = nullptr;  // null for one that must be read each time
    unsigned listed_in = 0;
  };

  std::unordered_map<std::string, Entry> entries_;
  std::string shared_cpus_;
  unsigned readings_ = 0;
};

}  // namespace headroom

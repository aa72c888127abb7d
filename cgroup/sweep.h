// Which pods' cpusets need not be read again. Most pods share the ordinary CPUs, so they take turns.
#pragma once

#include <optional>
#include <unordered_map>

#include "base/clock.h"
#include "model/readings.h"

namespace headroom {

class CgroupSweep {
 public:
  struct Reading {
    bool has_moved_to(std::optional<std::int64_t> now) const;

    v1::Cgroups::Pod pod;
    std::optional<std::int64_t> memory;  // its memory.current
  };

  // Starts a reading, which the pods outlive.
  void begin(const PodList& pods, const v1::CpuCheckpoint& checkpoint);
  // The pod's last reading, unless its turn has come or its containers have changed. `all_cpus` are those of the pods'
  // top cgroup.
  Reading* last_reading(const std::string& uid, const std::string& all_cpus);
  void keep(const v1::Cgroups::Pod& pod, std::optional<std::int64_t> memory);
  // With the count of kills in all pods. When it has moved, it is every pod's turn.
  void note_kills(std::int64_t kills);
  // Notes a pod's memory.peak. Zero unless the count of kills has moved. The rise is over two readings, since the last
  // may have found the pod at the limit, a moment before the kill.
  std::int64_t peak_rise(const std::string& uid, std::int64_t peak);
  // Notes what a pod holds, and gives how far that is above its lowest of the last 10 to 20 minutes.
  std::int64_t memory_growth(const std::string& uid, std::int64_t bytes);

 private:
  struct Entry {
    Reading reading;
    const Pod* pod = nullptr;  // null for one that must be read each time
    unsigned listed_in = 0;
    std::int64_t peak = 0;
    std::int64_t earlier_peak = 0;
    std::int64_t low = std::numeric_limits<std::int64_t>::max();
    std::int64_t earlier_low = low;
  };

  std::unordered_map<std::string, Entry> entries_;
  std::string shared_cpus_;
  unsigned readings_ = 0;
  Uptime lows_renewed_at_ = uptime();
  std::int64_t kills_ = 0;
  bool after_kill_ = false;
};

}  // namespace headroom

// A cgroup's memory and CPU time, counted as the kubelet counts them.
#pragma once

#include <optional>
#include <string>

#include "base/file.h"
#include "headroom/v1/snapshot.pb.h"

namespace headroom {

// Of a file that holds nothing else.
std::optional<std::int64_t> number_in(const Result<std::string>& file);

struct MemoryUse {
  std::int64_t working_set = 0;
  std::int64_t active_cache = 0;  // part of that
  std::int64_t unreclaimable = 0;
  std::int64_t swap_cache = 0;  // part of that, which is in swap too
};
// `current` is its memory.current, where that has just been read.
std::optional<MemoryUse> read_memory_use(const Directory& parent, const std::string& name,
                                         std::optional<std::int64_t> current = std::nullopt);

// Adds a cgroup's use and its processes. `proc_path` is empty where there are no processes to look at.
void measure_cgroup(const Directory& parent, const std::string& name, const std::string& proc_path,
                    v1::Cgroups::Child& child);
v1::Cgroups::Process measure_process(const std::string& proc_path, int pid);

std::optional<double> read_cpu_seconds(const Directory& parent, const std::string& name);
std::optional<v1::MemoryEvents> read_memory_events(const Directory& cgroup);

}  // namespace headroom

// What /proc says about a process.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/instant.h"

namespace headroom {

class Process {
 public:
  Process(const std::string& proc_path, int pid);

  int pid() const { return pid_; }
  // Empty once the process has gone, as are the others.
  std::string read(const char* file) const;
  std::string name() const;
  std::vector<std::string> arguments() const;
  // A line of `status`, such as "Cpus_allowed_list".
  std::string status(std::string_view key) const;
  // A field of `stat`, by its number in proc(5).
  std::optional<std::int64_t> stat_field(std::size_t number) const;
  // Running, sleeping or waiting for a disk: neither suspended nor ended.
  bool is_active() const;
  // In clock ticks since the boot. With the PID it tells this process from any other.
  std::optional<std::int64_t> start_ticks() const { return stat_field(22); }
  std::optional<Instant> started_at(std::optional<Instant> boot) const;

 private:
  std::string directory_;
  int pid_;
};

std::vector<Process> list_processes(const std::string& proc_path);
// By the wall clock as it is set now.
std::optional<Instant> read_boot_time(const std::string& proc_path);

// The processes of these names that the host's root started outside any pod, oldest first. Anyone can give a process
// any name, so the others are not believed.
std::vector<Process> find_daemons(const std::string& proc_path, const std::vector<std::string_view>& names);

// Of this process. Empty if it is not set.
std::string environment_variable(const char* name);

}  // namespace headroom

// What /proc says about a process.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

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

 private:
  std::string directory_;
  int pid_;
};

// The processes of these names that the host's root started outside any pod, oldest first. Anyone can give a process
// any name, so the others are not believed.
std::vector<Process> find_daemons(const std::string& proc_path, const std::vector<std::string_view>& names);

// Of this process. Empty if it is not set.
std::string environment_variable(const char* name);

}  // namespace headroom

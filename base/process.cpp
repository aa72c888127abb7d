#include "base/process.h"

#include <unistd.h>

#include <algorithm>

#include "base/file.h"
#include "base/text.h"

namespace headroom {

Process::Process(const std::string& proc_path, int pid)
    : directory_(fmt::format("{}/{}/", proc_path, pid)), pid_(pid) {}

std::string Process::read(const char* file) const { return read_file(directory_ + file).value_or(""); }

std::string Process::name() const { return std::string(trim(read("comm"))); }

std::vector<std::string> Process::arguments() const {
  const std::string line = read("cmdline");
  std::vector<std::string> all;
  for (const std::string_view word : split(line, '\0')) all.emplace_back(word);
  if (!all.empty() && all.back().empty()) all.pop_back();
  return all;
}

std::string Process::status(std::string_view key) const {
  const std::string text = read("status");
  for (const std::string_view line : split(text, '\n')) {
    if (const auto [name, value] = split_once(line, ':'); name == key) return std::string(trim(value));
  }
  return "";
}

std::optional<std::int64_t> Process::stat_field(std::size_t number) const {
  // The second field is the name, which may hold spaces and brackets.
  const std::string text = read("stat");
  const auto fields = split_whitespace(std::string_view(text).substr(text.rfind(')') + 1));
  return number >= 3 && number - 3 < fields.size() ? parse_int(fields[number - 3]) : std::nullopt;
}

bool Process::is_active() const {
  const std::string text = read("stat");
  const std::string_view state = trim(std::string_view(text).substr(text.rfind(')') + 1));
  return !state.empty() && !contains("TZX", state.substr(0, 1));
}

std::optional<Instant> Process::started_at(std::optional<Instant> boot) const {
  const auto ticks = boot ? start_ticks() : std::nullopt;
  if (!ticks) return std::nullopt;
  return *boot + Seconds(static_cast<double>(*ticks) / static_cast<double>(::sysconf(_SC_CLK_TCK)));
}

std::vector<Process> list_processes(const std::string& proc_path) {
  std::vector<Process> all;
  const auto proc = Directory::open(proc_path);
  for (const std::string& entry : proc ? proc->subdirectories() : std::vector<std::string>()) {
    if (const auto pid = parse_int(entry)) all.emplace_back(proc_path, static_cast<int>(*pid));
  }
  return all;
}

std::optional<Instant> read_boot_time(const std::string& proc_path) {
  const auto seconds = keyed_number(read_file(proc_path + "/stat").value_or(""), "btime");
  return seconds ? std::optional(from_unix(static_cast<double>(*seconds))) : std::nullopt;
}

std::vector<Process> find_daemons(const std::string& proc_path, const std::vector<std::string_view>& names) {
  std::vector<std::pair<std::int64_t, int>> found;
  for (const Process& process : list_processes(proc_path)) {
    if (std::ranges::find(names, process.name()) == names.end()) continue;
    const std::int64_t user = parse_int(split_once(process.status("Uid"), '\t').first).value_or(0);
    if ((user != 0 && user != ::geteuid()) || contains(process.read("cgroup"), "kubepods")) continue;
    found.emplace_back(process.start_ticks().value_or(0), process.pid());
  }
  std::ranges::sort(found);
  std::vector<Process> daemons;
  daemons.reserve(found.size());
  for (const auto& [started, pid] : found) daemons.emplace_back(proc_path, pid);
  return daemons;
}

std::string environment_variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

}  // namespace headroom

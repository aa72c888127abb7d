#include "cgroup/cpu_activity.h"

#include <fmt/core.h>
#include <unistd.h>

#include "base/file.h"
#include "base/process.h"
#include "base/text.h"

namespace headroom {
namespace {

std::optional<CpuActivity::Thread> parse_thread(std::string_view stat, int pid, bool is_main) {
  constexpr std::int64_t kKernelThreadFlag = 0x200000;
  const std::size_t open = stat.find('(');
  const std::size_t close = stat.rfind(')');
  if (close == std::string_view::npos || open > close) return std::nullopt;
  const auto fields = split_whitespace(stat.substr(close + 1));
  if (fields.size() < 37) return std::nullopt;
  // By its number in proc(5).
  const auto field = [&](std::size_t number) { return parse_int(fields[number - 3]).value_or(0); };
  const double ticks = static_cast<double>(field(14)) + static_cast<double>(field(15)) +
                       (is_main ? static_cast<double>(field(16)) + static_cast<double>(field(17)) : 0);
  return CpuActivity::Thread{pid, static_cast<int>(field(39)), ticks / static_cast<double>(::sysconf(_SC_CLK_TCK)),
                             (field(9) & kKernelThreadFlag) != 0, std::string(stat.substr(open + 1, close - open - 1))};
}

// The heading names the online CPUs. A row is "24:", a count for each of them, the controller and the handler.
void add_interrupts(std::string_view text, const CpuSet& cpus, CpuActivity& activity) {
  const auto heading = split_whitespace(split_once(text, '\n').first);
  for (const std::string_view line : split(text, '\n')) {
    const auto number = parse_int(trim(split_once(line, ':').first));
    const auto words = split_whitespace(number ? split_once(line, ':').second : "");
    if (!number || words.size() <= heading.size()) continue;
    CpuActivity::Interrupt& interrupt = activity.interrupts[static_cast<int>(*number)];
    interrupt.handler = words.back();
    for (std::size_t column = 0; column < heading.size(); ++column) {
      const auto cpu = static_cast<int>(parse_int(split_once(heading[column], 'U').second).value_or(-1));
      if (cpus.has(cpu)) interrupt.counts[cpu] = parse_int(words[column]).value_or(0);
    }
  }
}

}  // namespace

CpuActivity read_cpu_activity(const std::string& proc_path, const CpuSet& cpus) {
  CpuActivity activity;
  for (const Process& process : list_processes(proc_path)) {
    for (const Process& task : list_processes(fmt::format("{}/{}/task", proc_path, process.pid()))) {
      if (auto thread = parse_thread(task.read("stat"), process.pid(), task.pid() == process.pid()))
        activity.threads.emplace(task.pid(), *std::move(thread));
    }
  }
  add_interrupts(read_file(proc_path + "/interrupts").value_or(""), cpus, activity);
  return activity;
}

}  // namespace headroom

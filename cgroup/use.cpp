#include "cgroup/use.h"

#include <unistd.h>

#include "base/process.h"
#include "base/text.h"
#include "cgroup/layout.h"

namespace headroom {

std::optional<std::int64_t> number_in(const Result<std::string>& file) {
  return file ? parse_int(trim(*file)) : std::nullopt;
}

std::optional<MemoryUse> read_memory_use(const Directory& parent, const std::string& name,
                                         std::optional<std::int64_t> current) {
  const auto stat = parent.read(name + "/memory.stat");
  if (!stat) return std::nullopt;
  auto usage = current ? current : number_in(parent.read(name + "/memory.current"));
  // Under memory_hugetlb_accounting, memory.current includes huge pages. The root's `anon` and `file` never do.
  const std::int64_t huge_pages = usage ? keyed_number(*stat, "hugetlb").value_or(0) : 0;
  // The root cgroup has no memory.current.
  if (const auto anon = usage ? std::nullopt : keyed_number(*stat, "anon")) {
    usage = *anon + keyed_number(*stat, "file").value_or(0);
  }
  if (!usage) return std::nullopt;
  const auto part = [&](std::string_view key) { return keyed_number(*stat, key).value_or(0); };
  const std::int64_t working_set = std::max<std::int64_t>(*usage - part("inactive_file"), 0);
  return MemoryUse{working_set, std::min(part("active_file"), working_set),
                   std::max<std::int64_t>(working_set - part("active_file") - part("slab_reclaimable") - huge_pages, 0),
                   part("swapcached")};
}

v1::Cgroups::Process measure_process(const std::string& proc_path, int pid) {
  constexpr std::size_t kUserTime = 14;
  constexpr std::size_t kSystemTime = 15;
  constexpr std::size_t kGuestTime = 43;
  const Process process(proc_path, pid);
  const auto seconds = [&](std::size_t field) {
    return static_cast<double>(process.stat_field(field).value_or(0)) / static_cast<double>(::sysconf(_SC_CLK_TCK));
  };
  v1::Cgroups::Process measured;
  measured.set_name(printable(process.name()));
  measured.set_private_bytes(parse_int(split_once(process.status("RssAnon"), ' ').first).value_or(0) * 1024);
  measured.set_cpu_seconds(seconds(kUserTime) + seconds(kSystemTime));
  measured.set_guest_cpu_seconds(seconds(kGuestTime));
  return measured;
}

void measure_cgroup(const Directory& parent, const std::string& name, const std::string& proc_path,
                    v1::Cgroups::Child& child) {
  constexpr int kMostProcesses = 8;
  v1::CgroupUse& use = *child.mutable_use();
  if (const auto memory = read_memory_use(parent, name))
    use.set_working_set_bytes(use.working_set_bytes() + memory->working_set);
  if (const auto bytes = keyed_number(parent.read(name + "/memory.stat").value_or(""), "shmem")) {
    use.set_shared_memory_bytes(use.shared_memory_bytes() + *bytes);
  }
  if (const auto seconds = read_cpu_seconds(parent, name)) use.set_cpu_seconds(use.cpu_seconds() + *seconds);
  if (proc_path.empty()) return;
  for (const int pid : cgroup_members(parent, name, "cgroup.procs")) {
    if (child.processes_size() < kMostProcesses) *child.add_processes() = measure_process(proc_path, pid);
  }
}

std::optional<double> read_cpu_seconds(const Directory& parent, const std::string& name) {
  const auto micros = keyed_number(parent.read(name + "/cpu.stat").value_or(""), "usage_usec");
  return micros ? std::optional(static_cast<double>(*micros) / 1e6) : std::nullopt;
}

std::optional<v1::MemoryEvents> read_memory_events(const Directory& cgroup) {
  const auto text = cgroup.read("memory.events");
  if (!text) return std::nullopt;
  v1::MemoryEvents events;
  events.set_oom(keyed_number(*text, "oom").value_or(0));
  events.set_oom_kill(keyed_number(*text, "oom_kill").value_or(0));
  events.set_oom_group_kill(keyed_number(*text, "oom_group_kill").value_or(0));
  if (events.oom() > 0)
    events.set_local_oom(keyed_number(cgroup.read("memory.events.local").value_or(""), "oom").value_or(0));
  return events;
}

}  // namespace headroom

#include "cgroup/use.h"

#include <unistd.h>

#include "base/process.h"
#include "base/text.h"
#include "cgroup/layout.h"
#include "model/threshold.h"

namespace headroom {
namespace {

std::optional<std::int64_t> number_in(const Result<std::string>& file) {
  return file ? parse_int(trim(*file)) : std::nullopt;
}

std::optional<MemoryUse> machine_memory_use(const Directory& mount) {
  if (const auto usage = number_in(mount.read("memory/memory.usage_in_bytes"))) {  // cgroup v1
    const auto inactive = keyed_number(mount.read("memory/memory.stat").value_or(""), "total_inactive_file");
    return inactive ? std::optional(MemoryUse{std::max<std::int64_t>(*usage - *inactive, 0)}) : std::nullopt;
  }
  return read_memory_use(mount, ".");
}

v1::Gauge make_gauge(Signal signal, std::int64_t capacity, std::int64_t used, std::int64_t reclaimable = 0) {
  v1::Gauge gauge;
  gauge.set_reclaimable(reclaimable);
  gauge.set_signal(kSignalNames[signal]);
  gauge.set_capacity(std::max(capacity, used));
  gauge.set_available(gauge.capacity() - used);
  return gauge;
}

std::optional<v1::Gauge> pid_gauge(const std::string& proc_path) {
  const auto most_pids = number_in(read_file(proc_path + "/sys/kernel/pid_max"));
  const auto most_threads = number_in(read_file(proc_path + "/sys/kernel/threads-max"));
  const std::string load = read_file(proc_path + "/loadavg").value_or("");
  const auto threads = parse_int(split_once(split_once(load, '/').second, ' ').first);
  if (!most_pids || !threads) return std::nullopt;
  return make_gauge(Signal::kPids, std::min(*most_pids, most_threads.value_or(*most_pids)), *threads);
}

}  // namespace

std::optional<MemoryUse> read_memory_use(const Directory& parent, const std::string& name,
                                         std::optional<std::int64_t> current) {
  const auto stat = parent.read(name + "/memory.stat");
  if (!stat) return std::nullopt;
  auto usage = current ? current : number_in(parent.read(name + "/memory.current"));
  // The root cgroup has no memory.current.
  if (const auto anon = usage ? std::nullopt : keyed_number(*stat, "anon")) {
    usage = *anon + keyed_number(*stat, "file").value_or(0);
  }
  if (!usage) return std::nullopt;
  const auto part = [&](std::string_view key) { return keyed_number(*stat, key).value_or(0); };
  const std::int64_t working_set = std::max<std::int64_t>(*usage - part("inactive_file"), 0);
  return MemoryUse{working_set, std::min(part("active_file"), working_set),
                   std::max<std::int64_t>(working_set - part("active_file") - part("slab_reclaimable"), 0)};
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
  if (const auto micros = keyed_number(parent.read(name + "/cpu.stat").value_or(""), "usage_usec")) {
    use.set_cpu_seconds(use.cpu_seconds() + static_cast<double>(*micros) / 1e6);
  }
  if (proc_path.empty()) return;
  for (const int pid : cgroup_members(parent, name, "cgroup.procs")) {
    if (child.processes_size() < kMostProcesses) *child.add_processes() = measure_process(proc_path, pid);
  }
}

Result<std::vector<v1::Gauge>> read_gauges(const std::string& mount_path, const std::string& pods_path,
                                           const std::string& proc_path) {
  const auto mount = Directory::open(mount_path);
  if (!mount) return Error{mount.error().message};
  const auto total_kib = keyed_number(read_file(proc_path + "/meminfo").value_or(""), "MemTotal:");
  const auto used = machine_memory_use(*mount);
  if (!total_kib || !used) return failure("the machine's memory is not in {}/meminfo and {}", proc_path, mount_path);
  std::vector gauges{make_gauge(Signal::kMemoryBytes, *total_kib * 1024, used->working_set, used->active_cache)};
  if (const auto pods = Directory::open(pods_path)) {
    const auto limit = number_in(pods->read("memory.max"));
    const auto held = read_memory_use(*pods, ".");
    if (limit && held)
      gauges.push_back(make_gauge(Signal::kPodsMemoryBytes, *limit, held->working_set, held->active_cache));
  }
  if (const auto pids = pid_gauge(proc_path)) gauges.push_back(*pids);
  return gauges;
}

}  // namespace headroom

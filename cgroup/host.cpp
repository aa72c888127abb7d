#include "cgroup/host.h"

#include <unistd.h>

#include "base/text.h"
#include "base/units.h"
#include "cgroup/use.h"
#include "model/threshold.h"

namespace headroom {
namespace {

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

// A line is "cpu3 user nice system idle iowait irq softirq ...", in ticks.
void add_busy_seconds(const std::string& proc_path, v1::Host& host) {
  constexpr std::int64_t kMostCpus = 8192;
  const std::string text = read_file(proc_path + "/stat").value_or("");
  for (const std::string_view line : split(text, '\n')) {
    if (!line.starts_with("cpu")) break;
    const std::vector<std::string_view> words = split_whitespace(line);
    const std::int64_t id = parse_int(words[0].substr(3)).value_or(-1);
    if (id < host.busy_seconds_size() || id >= kMostCpus || words.size() < 8) continue;
    const auto seconds = [&](std::initializer_list<std::size_t> columns) {
      double ticks = 0;
      for (const std::size_t column : columns) ticks += parse_double(words[column]).value_or(0);
      return ticks / static_cast<double>(::sysconf(_SC_CLK_TCK));
    };
    host.mutable_busy_seconds()->Resize(static_cast<int>(id), 0);
    host.add_busy_seconds(seconds({1, 2, 3, 6, 7}));
    host.mutable_interrupt_seconds()->Resize(static_cast<int>(id), 0);
    host.add_interrupt_seconds(seconds({6, 7}));
  }
}

// Slices only group units, and so do the cgroups above the pods'.
std::vector<v1::Host::Unit> largest_units(const HostPaths& paths) {
  constexpr std::size_t kMostGroups = 32;
  constexpr std::size_t kMostUnits = 5;
  std::vector<v1::Host::Unit> units;
  std::vector<std::string> groups{paths.mount};
  const std::string pods = replace_all(paths.pods, "/./", "/");
  for (std::size_t i = 0; i < groups.size() && i < kMostGroups; ++i) {
    const auto group = Directory::open(groups[i]);
    if (!group) continue;
    for (const std::string& name : group->subdirectories()) {
      const std::string path = groups[i] + "/" + name;
      if (path == pods) continue;
      if (name.ends_with(".slice") || path_within(pods, path)) {
        groups.push_back(path);
      } else if (const auto use = read_memory_use(*group, name); use && use->unreclaimable >= kMiB) {
        units.emplace_back().set_name(printable(name));
        units.back().set_unreclaimable_bytes(use->unreclaimable);
      }
    }
  }
  std::ranges::stable_sort(units, std::greater(), &v1::Host::Unit::unreclaimable_bytes);
  units.resize(std::min(units.size(), kMostUnits));
  return units;
}

}  // namespace

void HostReader::add_units(const HostPaths& paths, std::int64_t host_bytes, v1::Host& host) {
  constexpr int kReadingsBetween = 20;
  if (--readings_until_units_ < 0 || std::abs(host_bytes - bytes_at_units_) > std::max(host_bytes / 10, 64 * kMiB)) {
    units_ = largest_units(paths);
    bytes_at_units_ = host_bytes;
    readings_until_units_ = kReadingsBetween;
  }
  host.mutable_units()->Assign(units_.begin(), units_.end());
}

Status HostReader::read(const HostPaths& paths, v1::Snapshot& snapshot) {
  const auto mount = Directory::open(paths.mount);
  if (!mount) return Error{mount.error().message};
  const auto pods = Directory::open(paths.pods);
  const auto held_before = pods ? number_in(pods->read("memory.current")) : std::nullopt;
  const std::string meminfo = read_file(paths.proc + "/meminfo").value_or("");
  const auto total_kib = keyed_number(meminfo, "MemTotal:");
  const auto used = machine_memory_use(*mount);
  if (!total_kib || !used) return failure("the machine's memory is not in {}/meminfo and {}", paths.proc, paths.mount);
  *snapshot.add_gauges() = make_gauge(Signal::kMemoryBytes, *total_kib * 1024, used->working_set, used->active_cache);

  v1::Host& host = *snapshot.mutable_host();
  if (const auto kib = keyed_number(meminfo, "MemAvailable:")) host.set_memory_available_bytes(*kib * 1024);
  // The larger of two readings, so that what pods take or free in between does not pass for the host's.
  if (const auto held =
          pods ? read_memory_use(*pods, ".", std::max(held_before, number_in(pods->read("memory.current"))))
               : std::nullopt) {
    if (const auto limit = number_in(pods->read("memory.max")))
      *snapshot.add_gauges() = make_gauge(Signal::kPodsMemoryBytes, *limit, held->working_set, held->active_cache);
    host.set_pods_unreclaimable_bytes(held->unreclaimable);
    add_units(paths, used->unreclaimable - held->unreclaimable, host);
  }
  if (const auto pids = pid_gauge(paths.proc)) *snapshot.add_gauges() = *pids;

  const auto pods_seconds = pods ? read_cpu_seconds(*pods, ".") : std::nullopt;
  if (const auto all_seconds = pods_seconds ? read_cpu_seconds(*mount, ".") : std::nullopt)
    host.set_cpu_seconds(*all_seconds - *pods_seconds);
  const v1::KubeletConfiguration& config = snapshot.kubelet().config();
  if (config.cpu_manager_policy() == "static" || !config.reserved_system_cpus().empty())
    add_busy_seconds(paths.proc, host);
  return {};
}

}  // namespace headroom

// hwloc cannot load this copy of /sys, which lacks the list of online CPUs and lies in no directory.
#include "base/text.h"
#include "base/units.h"
#include "bundle/node_files.h"
#include "bundle/small_archive.h"
#include "model/quantity.h"

namespace headroom {
namespace {

using Files = std::map<std::string, std::string>;

// The number in a path such as cpu/cpu12/topology/core_id.
std::optional<int> id_in(std::string_view path, std::string_view before, std::string_view after) {
  if (!path.starts_with(before) || !path.ends_with(after)) return std::nullopt;
  const auto id = parse_int(split_once(path.substr(before.size()), '/').first);
  return id >= 0 && id < CpuSet::kMaxCpus ? std::optional(static_cast<int>(*id)) : std::nullopt;
}

std::string_view text_of(const Files& files, const std::string& path) {
  const auto found = files.find(path);
  return found == files.end() ? "" : trim(found->second);
}

std::int64_t bounded(std::optional<std::int64_t> number, std::int64_t most) {
  return std::clamp<std::int64_t>(number.value_or(0), 0, most);
}

void add_numa(const Files& files, int id, v1::Topology& topology) {
  const std::string folder = fmt::format("node/node{}/", id);
  v1::Topology::Numa& numa = *topology.add_numa();
  numa.set_id(id);
  numa.set_memory_bytes(
      bounded(keyed_number(text_of(files, folder + "meminfo"), fmt::format("Node {} MemTotal:", id)), 1LL << 40) *
      1024);
  for (const std::string_view word : split_whitespace(text_of(files, folder + "distance")))
    numa.add_distances(static_cast<int>(bounded(parse_int(word), 255)));
  const std::string sizes = folder + "hugepages/hugepages-";
  for (auto file = files.lower_bound(sizes); file != files.end() && file->first.starts_with(sizes); ++file) {
    const std::int64_t size =
        bounded(parse_int(split_once(file->first.substr(sizes.size()), 'k').first), 1 << 24) * 1024;
    const std::string resource = "hugepages-" + Quantity::from_value(size, true).str();
    if (size == 0) continue;
    (*topology.mutable_hugepages())[resource] += (*numa.mutable_hugepages())[resource] =
        size * bounded(parse_int(trim(file->second)), (1LL << 48) / size);
  }
  const CpuSet own = CpuSet::parse(text_of(files, folder + "cpulist")).value_or(CpuSet());
  for (v1::Topology::Cpu& cpu : *topology.mutable_cpus()) {
    if (own.has(cpu.id())) cpu.set_numa_node(id);
  }
}

}  // namespace

Result<v1::Topology> topology_from_sysinfo(const std::string& archive_bytes) {
  constexpr std::string_view kSystem = "sys/devices/system/";
  constexpr std::size_t kLargestFile = 64 << 10;
  constexpr auto kNeeded =
      std::to_array<std::string_view>({"/thread_siblings_list", "/physical_package_id", "/index3/id", "/cpulist",
                                       "/meminfo", "/distance", "/nr_hugepages"});
  Files files;
  Status small;
  HEADROOM_TRY(for_each_small_file(archive_bytes, [&](std::string_view path, std::string_view content) {
    if (std::ranges::none_of(kNeeded, [&](std::string_view name) { return path.ends_with(name); })) return;
    if (content.size() > kLargestFile) {
      small = failure("{} is past the limit of {}", printable(path), format_bytes(kLargestFile));
      return;
    }
    if (path.ends_with("proc/meminfo")) files["meminfo"] = content;
    if (const std::size_t start = path.find(kSystem); start != std::string_view::npos)
      files[std::string(path.substr(start + kSystem.size()))] = content;
  }));
  HEADROOM_TRY(small);
  std::map<int, int> cores;  // by CPU; one that is offline has no siblings
  std::set<int> numa_ids;
  for (const auto& [path, text] : files) {
    const auto siblings = CpuSet::parse(trim(text));
    if (const auto id = id_in(path, "cpu/cpu", "/topology/thread_siblings_list"); id && siblings && !siblings->empty())
      cores[*id] = siblings->ids().front();
    if (const auto id = id_in(path, "node/node", "/cpulist")) numa_ids.insert(*id);
  }
  if (cores.empty()) return failure("it describes no CPUs");
  v1::Topology topology;
  for (const auto& [id, core] : cores) {
    const auto number = [&, folder = fmt::format("cpu/cpu{}/", id)](const char* name) {
      return parse_int(text_of(files, folder + name));
    };
    v1::Topology::Cpu& cpu = *topology.add_cpus();
    cpu.set_id(id);
    cpu.set_core(core);
    cpu.set_socket(static_cast<int>(bounded(number("topology/physical_package_id"), CpuSet::kMaxCpus)));
    cpu.set_l3(static_cast<int>(bounded(number("cache/index3/id").value_or(cpu.socket()), CpuSet::kMaxCpus)));
  }
  for (const int id : numa_ids) add_numa(files, id, topology);
  if (const auto kib = keyed_number(text_of(files, "meminfo"), "MemTotal:"))
    topology.set_memory_bytes(bounded(kib, 1LL << 40) * 1024);
  return topology;
}

}  // namespace headroom

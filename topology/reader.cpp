#include "topology/reader.h"

#include <hwloc.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <cstdlib>
#include <map>
#include <memory>
#include <set>

#include "base/file.h"
#include "base/text.h"
#include "model/cpu_set.h"
#include "model/quantity.h"

namespace headroom {
namespace {

using Handle = std::unique_ptr<hwloc_topology, decltype(&hwloc_topology_destroy)>;

void quieten_hwloc() {
  ::setenv("HWLOC_PLUGINS_PATH", "/nonexistent", 1);
  ::setenv("HWLOC_HIDE_ERRORS", "2", 1);
  for (const char* name : {"HWLOC_XMLFILE", "HWLOC_SYNTHETIC", "HWLOC_FSROOT", "HWLOC_COMPONENTS"}) ::unsetenv(name);
}

Handle new_handle(unsigned long flags) {
  hwloc_topology_t topology = nullptr;
  if (hwloc_topology_init(&topology) != 0) std::abort();  // out of memory
  hwloc_topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED | flags);
  return {topology, &hwloc_topology_destroy};
}

std::string hugepage_resource(std::int64_t page_bytes) {
  return "hugepages-" + Quantity::from_value(page_bytes, true).str();
}

// Memory-only nodes claim the CPUs near them too; the kernel's choice is the narrowest, and then the lowest.
int numa_node_of(hwloc_topology_t topology, unsigned cpu) {
  std::pair<int, unsigned> best{CpuSet::kMaxCpus + 1, 0};
  for (hwloc_obj_t node = nullptr; (node = hwloc_get_next_obj_by_type(topology, HWLOC_OBJ_NUMANODE, node));) {
    if (hwloc_bitmap_isset(node->cpuset, cpu))
      best = std::min(best, {hwloc_bitmap_weight(node->cpuset), node->os_index});
  }
  return static_cast<int>(best.second);
}

Result<v1::Topology> list_cpus(hwloc_topology_t topology) {
  v1::Topology machine;
  for (hwloc_obj_t unit = nullptr; (unit = hwloc_get_next_obj_by_type(topology, HWLOC_OBJ_PU, unit));) {
    if (unit->os_index >= CpuSet::kMaxCpus) return failure("a CPU's id is past the limit of {}", CpuSet::kMaxCpus - 1);
    const hwloc_obj* core = hwloc_get_ancestor_obj_by_type(topology, HWLOC_OBJ_CORE, unit);
    const hwloc_obj* package = hwloc_get_ancestor_obj_by_type(topology, HWLOC_OBJ_PACKAGE, unit);
    const hwloc_obj* cache = hwloc_get_ancestor_obj_by_type(topology, HWLOC_OBJ_L3CACHE, unit);
    v1::Topology::Cpu& cpu = *machine.add_cpus();
    cpu.set_id(static_cast<int>(unit->os_index));
    cpu.set_core(core != nullptr ? hwloc_bitmap_first(core->cpuset) : cpu.id());
    if (package != nullptr) {
      const bool numbered = package->os_index != HWLOC_UNKNOWN_INDEX;
      cpu.set_socket(static_cast<int>(numbered ? package->os_index : package->logical_index));
    }
    cpu.set_numa_node(numa_node_of(topology, unit->os_index));
    cpu.set_l3(cache != nullptr ? static_cast<int>(cache->logical_index) : cpu.socket());
  }
  if (machine.cpus().empty()) return failure("it has no CPUs");
  std::set<unsigned> nodes;
  for (hwloc_obj_t node = nullptr; (node = hwloc_get_next_obj_by_type(topology, HWLOC_OBJ_NUMANODE, node));)
    nodes.insert(node->os_index);
  for (const unsigned id : nodes) machine.add_numa()->set_id(static_cast<int>(id));
  std::sort(machine.mutable_cpus()->pointer_begin(), machine.mutable_cpus()->pointer_end(),
            [](const auto* left, const auto* right) { return left->id() < right->id(); });
  return machine;
}

void add_recorded_distances(hwloc_topology_t topology, v1::Topology& machine) {
  unsigned count = 1;
  hwloc_distances_s* matrix = nullptr;
  if (hwloc_distances_get_by_type(topology, HWLOC_OBJ_NUMANODE, &count, &matrix, HWLOC_DISTANCES_KIND_MEANS_LATENCY,
                                  0) != 0 ||
      count == 0)
    return;
  std::map<std::pair<int, int>, int> between;
  for (unsigned i = 0; i < matrix->nbobjs * matrix->nbobjs; ++i) {
    between[{matrix->objs[i / matrix->nbobjs]->os_index, matrix->objs[i % matrix->nbobjs]->os_index}] =
        static_cast<int>(matrix->values[i]);
  }
  for (v1::Topology::Numa& from : *machine.mutable_numa()) {
    for (const v1::Topology::Numa& to : machine.numa()) {
      if (between.contains({from.id(), to.id()})) from.add_distances(between[{from.id(), to.id()}]);
    }
  }
  hwloc_distances_release(topology, matrix);
}

void add_recorded_memory(hwloc_topology_t topology, v1::Topology& machine) {
  constexpr std::uint64_t kMostBytes = std::uint64_t{1} << 54;
  const std::uint64_t total = hwloc_get_root_obj(topology)->total_memory;
  if (total == 0 || total > kMostBytes) return;
  machine.set_memory_bytes(static_cast<std::int64_t>(total));
  for (v1::Topology::Numa& numa : *machine.mutable_numa()) {
    const auto& memory = hwloc_get_numanode_obj_by_os_index(topology, static_cast<unsigned>(numa.id()))->attr->numanode;
    numa.set_memory_bytes(static_cast<std::int64_t>(std::min(memory.local_memory, total)));
    // The first size is the ordinary page.
    for (unsigned i = 1; i < memory.page_types_len; ++i) {
      const auto& pages = memory.page_types[i];
      if (pages.size == 0 || pages.size > kMostBytes || pages.count > total / pages.size) continue;
      const std::string resource = hugepage_resource(static_cast<std::int64_t>(pages.size));
      (*machine.mutable_hugepages())[resource] += (*numa.mutable_hugepages())[resource] =
          static_cast<std::int64_t>(pages.size * pages.count);
    }
  }
}

void read_hugepages(const std::string& path, google::protobuf::Map<std::string, std::int64_t>& bytes) {
  const auto sizes = Directory::open(path);
  if (!sizes) return;
  for (const std::string& name : sizes->subdirectories()) {
    const auto kib = parse_int(split_once(split_once(name, '-').second, 'k').first);
    const auto count = parse_int(trim(sizes->read(name + "/nr_hugepages").value_or("")));
    if (kib && count) bytes[hugepage_resource(*kib * 1024)] = *kib * 1024 * *count;
  }
}

// From the same files as the kubelet: the NUMA nodes' sum can differ from MemTotal.
void add_live_memory(const HostRoot& root, v1::Topology& machine) {
  if (const auto kib = keyed_number(read_file(root.plain("/proc/meminfo")).value_or(""), "MemTotal:")) {
    machine.set_memory_bytes(*kib * 1024);
  }
  read_hugepages(root.plain("/sys/kernel/mm/hugepages"), *machine.mutable_hugepages());
  for (v1::Topology::Numa& numa : *machine.mutable_numa()) {
    const std::string path = root.plain(fmt::format("/sys/devices/system/node/node{}/", numa.id()));
    if (const auto kib =
            keyed_number(read_file(path + "meminfo").value_or(""), fmt::format("Node {} MemTotal:", numa.id())))
      numa.set_memory_bytes(*kib * 1024);
    read_hugepages(path + "hugepages", *numa.mutable_hugepages());
    const std::string distances = read_file(path + "distance").value_or("");
    for (const std::string_view word : split_whitespace(distances)) {
      if (const auto distance = parse_int(word)) numa.add_distances(static_cast<int>(*distance));
    }
  }
}

Result<v1::Topology> load_xml(const std::string& xml) {
  const Handle topology = new_handle(0);
  if (hwloc_topology_set_xmlbuffer(topology.get(), xml.c_str(), static_cast<int>(xml.size() + 1)) != 0 ||
      hwloc_topology_load(topology.get()) != 0) {
    return failure("hwloc cannot load it: give the unchanged output of `lstopo --disallowed --of xml`");
  }
  auto machine = list_cpus(topology.get());
  if (!machine) return machine;
  add_recorded_memory(topology.get(), *machine);
  add_recorded_distances(topology.get(), *machine);
  return machine;
}

// hwloc trusts its XML, and crashes or loops on some that was edited, so a child tries it first.
bool survives_loading(const std::string& xml) {
  const pid_t child = ::fork();
  if (child == 0) {
    const rlimit no_core{0, 0};
    ::setrlimit(RLIMIT_CORE, &no_core);
    ::close(STDERR_FILENO);
    ::alarm(10);
    static_cast<void>(load_xml(xml));
    ::_exit(0);
  }
  int status = 1;
  return child > 0 && ::waitpid(child, &status, 0) == child && status == 0;
}

}  // namespace

Result<v1::Topology> topology_from_xml(const std::string& xml) {
  if (!contains(xml, "<topology")) return failure("it is not the XML of `lstopo --disallowed --of xml`");
  if (contains(xml, "<topology version=\"3"))
    return failure("it is in hwloc 3's format: write it with `lstopo --export-xml-flags v2`");
  if (!contains(xml, "</topology>")) return failure("it is cut short");
  quieten_hwloc();
  const std::string body = xml.substr(xml.find("<topology"));
  if (!survives_loading(body))
    return failure(
        "it was edited, or is nested too deeply: give the unchanged output of `lstopo --disallowed --of xml`");
  return load_xml(body);
}

TopologyReader::TopologyReader(HostRoot root) : root_(std::move(root)) {
  quieten_hwloc();
  // Without "stop", a wrong root would make hwloc describe the machine that it runs on.
  ::setenv("HWLOC_COMPONENTS", "linux,stop", 1);
  if (!root_.is_own_root()) ::setenv("HWLOC_FSROOT", root_.plain("").c_str(), 1);
}

Result<v1::Topology> TopologyReader::read() {
  const auto online = read_file(root_.plain("/sys/devices/system/cpu/online"));
  if (!online) return Error{online.error().message};
  if (*online != online_) {
    const Handle topology = new_handle(HWLOC_TOPOLOGY_FLAG_DONT_CHANGE_BINDING | HWLOC_TOPOLOGY_FLAG_NO_DISTANCES |
                                       HWLOC_TOPOLOGY_FLAG_NO_MEMATTRS | HWLOC_TOPOLOGY_FLAG_NO_CPUKINDS);
    if (hwloc_topology_load(topology.get()) != 0) return failure("hwloc cannot read {}", root_.plain("/sys"));
    auto cpus = list_cpus(topology.get());
    if (!cpus) return cpus;
    cpus_ = *std::move(cpus);
    // A CPU that was changing state is looked at again.
    online_ = cpus_.cpus_size() == CpuSet::parse(trim(*online)).value_or(CpuSet()).size() ? *online : "";
  }
  v1::Topology machine = cpus_;
  const std::string isolated = read_file(root_.plain("/sys/devices/system/cpu/isolated")).value_or("");
  if (const auto cpus = CpuSet::parse(trim(isolated))) machine.set_isolated_cpus(cpus->str());
  add_live_memory(root_, machine);
  return machine;
}

}  // namespace headroom

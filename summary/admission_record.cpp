#include "summary/admission_record.h"

namespace headroom {
namespace {

using Record = v1::NodeSummary::Admission;

v1::NodeSummary::Layout record_layout(const Machine& machine, const AdmissionPolicy& policy) {
  v1::NodeSummary::Layout layout;
  for (const CpuGroup& node : machine.nodes) {
    layout.add_numa_ids(node.id);
    layout.add_numa_cpus(node.cpus.compact());
  }
  for (const CpuGroup& socket : machine.sockets) layout.add_socket_cpus(socket.cpus.compact());
  for (const CpuGroup& cache : machine.l3_groups) {
    if (policy.align_by_l3) layout.add_l3_cpus(cache.cpus.compact());
  }
  std::map<int, CpuSet> threads;
  for (const CpuGroup& core : machine.cores) {
    const std::vector<int> ids = core.cpus.ids();
    for (std::size_t i = 1; i < ids.size(); ++i) threads[ids[i] - ids[0]].add(ids[i]);
  }
  for (const auto& [offset, cpus] : threads) {
    layout.add_thread_offsets(offset);
    layout.add_thread_cpus(cpus.compact());
  }
  if (policy.prefer_closest_numa) layout.set_distances(std::string(machine.distances.begin(), machine.distances.end()));
  return layout;
}

std::optional<v1::Topology> topology_of(const v1::NodeSummary::Layout& layout) {
  const int nodes = layout.numa_ids_size();
  if (nodes != layout.numa_cpus_size() || std::cmp_greater(nodes, kMostNumaNodes) ||
      layout.thread_offsets_size() != layout.thread_cpus_size() ||
      std::ranges::adjacent_find(layout.numa_ids(), std::greater_equal()) != layout.numa_ids().end()) {
    return std::nullopt;
  }
  std::map<int, v1::Topology::Cpu> cpus;
  int visits_left = 4 * CpuSet::kMaxCpus;
  const auto each_cpu = [&](const auto& sets, auto visit) {
    for (int i = 0; i < sets.size(); ++i) {
      const auto set = CpuSet::parse_compact(sets[i]);
      if (set) visits_left -= set->size();
      if (!set || visits_left < 0) return false;
      for (const int id : set->ids()) {
        const auto [cpu, added] = cpus.try_emplace(id);
        if (added && &sets != &layout.numa_cpus()) return false;
        if (added) cpu->second.set_id(id);
        if (added) cpu->second.set_core(id);
        visit(cpu->second, i);
      }
    }
    return true;
  };
  const bool whole = each_cpu(layout.numa_cpus(), [&](auto& cpu, int i) { cpu.set_numa_node(layout.numa_ids(i)); }) &&
                     each_cpu(layout.socket_cpus(), [](auto& cpu, int i) { cpu.set_socket(i); }) &&
                     each_cpu(layout.l3_cpus(), [](auto& cpu, int i) { cpu.set_l3(i); }) &&
                     each_cpu(layout.thread_cpus(), [&](auto& cpu, int i) {
                       cpu.set_core(cpu.id() - std::max(layout.thread_offsets(i), 0));
                     });
  if (!whole || cpus.empty()) return std::nullopt;
  v1::Topology topology;
  for (auto& [id, cpu] : cpus) *topology.add_cpus() = std::move(cpu);
  for (const int id : layout.numa_ids()) topology.add_numa()->set_id(id);
  for (const char distance : layout.distances())
    topology.mutable_numa(0)->add_distances(static_cast<unsigned char>(distance));
  return topology;
}

std::optional<AdmissionPolicy> policy_in(const v1::NodeSummary::Cpu& cpu, const Record& record) {
  const auto cpus = kCpuPolicyNames.parse(cpu.policy());
  const auto memory = kMemoryPolicyNames.parse(record.memory_policy().empty() ? "None" : record.memory_policy());
  const auto topology = kTopologyPolicyNames.parse(cpu.topology_policy().empty() ? "none" : cpu.topology_policy());
  const auto scope = kTopologyScopeNames.parse(cpu.topology_scope().empty() ? "container" : cpu.topology_scope());
  if (!cpus || !memory || !topology || !scope) return std::nullopt;
  AdmissionPolicy policy{*cpus, *memory, *topology, *scope};
  for (const std::string& option : record.options()) policy.switch_on(option);
  return policy;
}

bool is_mask_of(const Machine& machine, std::int64_t mask) {
  return (static_cast<NumaMask>(mask) & ~machine.all_nodes()) == 0;
}

std::optional<MemoryPool> memory_in(const Record& record, const Machine& machine) {
  const auto nodes = std::ssize(machine.nodes);
  if (record.memory_cells_size() != nodes) return std::nullopt;
  MemoryPool pool;
  for (const std::int64_t cells : record.memory_cells()) {
    if (!is_mask_of(machine, cells)) return std::nullopt;
    pool.uses.push_back({cells != 0 ? 1 : 0, static_cast<NumaMask>(cells)});
  }
  const auto are_sizes = [&](const auto& list) {
    return list.size() == nodes &&
           std::ranges::all_of(list, [](std::int64_t bytes) { return bytes >= 0 && bytes < std::int64_t{1} << 56; });
  };
  for (const v1::NodeSummary::MemoryTable& each : record.memory()) {
    if (!are_sizes(each.allocatable()) || !are_sizes(each.free())) return std::nullopt;
    pool.tables.push_back({each.resource(),
                           {each.allocatable().begin(), each.allocatable().end()},
                           {each.free().begin(), each.free().end()}});
  }
  return pool;
}

std::optional<DevicePool> devices_in(const Record& record, const Machine& machine) {
  constexpr int kMostDevices = 1 << 20;
  constexpr std::size_t kMostGroups = 1024;
  if (!record.devices_known()) return std::nullopt;
  DevicePool pool;
  for (const v1::NodeSummary::Devices& each : record.devices()) {
    if (each.total_size() != each.masks_size() || each.free_size() != each.masks_size()) return std::nullopt;
    for (int i = 0; i < each.masks_size(); ++i) {
      if (!is_mask_of(machine, each.masks(i)) || each.free(i) < 0 || each.free(i) > each.total(i) ||
          each.total(i) > kMostDevices || pool.size() > kMostGroups)
        return std::nullopt;
      pool.push_back(
          {each.resource(), static_cast<NumaMask>(each.masks(i)), each.total(i), each.free(i), each.unseen()});
    }
  }
  return pool;
}

}  // namespace

Record record_admission(const NodeCapacity& capacity) {
  Record record;
  const AdmissionPolicy* policy = capacity.policy.get();
  if (policy == nullptr) return record;
  record.set_memory_policy(kMemoryPolicyNames[policy->memory]);
  for (const std::string& option : policy->options()) record.add_options(option);
  const CpuPool* cpus = capacity.cpus.get();
  if (cpus == nullptr) return record;
  *record.mutable_layout() = record_layout(*cpus->machine, *policy);
  record.set_reserved_cpus(cpus->reserved.compact());
  record.set_free_cpus(cpus->free.compact());
  if (const MemoryPool* memory = capacity.memory.get()) {
    for (const MemoryPool::Use& use : memory->uses)
      record.add_memory_cells(use.assignments > 0 ? static_cast<std::int64_t>(use.cells) : 0);
    for (const MemoryPool::Table& table : memory->tables) {
      if (std::ranges::max(table.allocatable) == 0) continue;
      v1::NodeSummary::MemoryTable& out = *record.add_memory();
      out.set_resource(table.resource);
      out.mutable_allocatable()->Assign(table.allocatable.begin(), table.allocatable.end());
      out.mutable_free()->Assign(table.free.begin(), table.free.end());
    }
  }
  record.set_devices_known(capacity.devices.get() != nullptr);
  for (const DeviceGroup& group : record.devices_known() ? capacity.devices.value() : DevicePool()) {
    if (record.devices().empty() || record.devices().rbegin()->resource() != group.resource)
      record.add_devices()->set_resource(group.resource);
    v1::NodeSummary::Devices& out = *record.mutable_devices()->rbegin();
    out.add_masks(static_cast<std::int64_t>(group.nodes));
    out.add_total(group.total);
    out.add_free(group.free);
    out.set_unseen(out.unseen() + group.unseen);
  }
  return record;
}

std::shared_ptr<const Machine> AdmissionReader::machine_of(const v1::NodeSummary::Layout& layout) {
  const std::string key = layout.SerializeAsString();
  if (auto known = machines_[key].lock()) return known;
  std::erase_if(machines_, [](const auto& entry) { return entry.second.expired(); });
  const auto topology = topology_of(layout);
  if (!topology) return nullptr;
  auto machine = std::make_shared<const Machine>(*topology);
  machines_[key] = machine;
  return machine;
}

void AdmissionReader::read(const v1::NodeSummary& summary, NodeCapacity& capacity) {
  if (!summary.has_admission()) return;
  const Record& record = summary.admission();
  const auto policy = policy_in(summary.cpu(), record);
  if (!policy) return;
  capacity.policy = *policy;
  const auto machine = machine_of(record.layout());
  const auto reserved = CpuSet::parse_compact(record.reserved_cpus());
  const auto free = CpuSet::parse_compact(record.free_cpus());
  if (!machine || !reserved || !free || !free->within(machine->online)) return;
  capacity.cpus = CpuPool{machine, *reserved, machine->whole_cores(*reserved), *free};
  if (auto memory = memory_in(record, *machine)) capacity.memory = *std::move(memory);
  if (auto devices = devices_in(record, *machine)) capacity.devices = *std::move(devices);
}

}  // namespace headroom

#include "extender/rooms.h"

#include "analysis/admission/wording.h"
#include "publish/admission_record.h"

namespace headroom {
namespace {

// All that differs between rooms of one kind, but for which CPUs are the free ones.
void each_free_amount(const NodeCapacity& capacity, absl::FunctionRef<void(std::string_view, std::int64_t)> visit) {
  if (const CpuPool* cpus = capacity.cpus.get()) {
    visit(kCpu, cpus->free.size());
    visit(kCpu, (cpus->free - cpus->reserved_cores).size());
    for (const auto& node : cpus->machine->nodes) visit(kCpu, node.cpus.count_in(cpus->free));
  }
  if (const MemoryPool* memory = capacity.memory.get()) {
    for (const MemoryPool::Table& table : memory->tables) {
      for (std::size_t node = 0; node < table.free.size(); ++node) {
        if (table.allocatable[node] > 0) visit(table.resource, table.free[node]);
      }
    }
    for (const MemoryPool::Use& use : memory->uses)
      visit("", use.assignments == 0 ? -1 : static_cast<std::int64_t>(use.cells));
  }
  if (const DevicePool* devices = capacity.devices.get()) {
    for (const DeviceGroup& group : *devices) visit(group.resource, group.free);
  }
}

// The most that the pod could take of each. None if the very CPUs of one container bear on the next.
std::optional<Room::Amounts> most_asked(const NodeCapacity& capacity, const Pod& pod) {
  if (std::ranges::count_if(pod.containers, exclusive_cpus_of) > 1) return std::nullopt;
  ResourceList all;
  for (const Container& container : pod.containers) {
    ResourceList own = container.requests;
    for (const auto& [resource, limit] : container.limits) own.set(resource, std::max(own[resource], limit));
    all.add(own);
  }
  Room::Amounts asked;
  each_free_amount(capacity, [&](std::string_view resource, std::int64_t) {
    asked.push_back(resource.empty() ? std::numeric_limits<std::int64_t>::max() : all[resource].value());
  });
  return asked;
}

template <class Numbers>
std::uint64_t id_of_numbers(const Numbers& numbers) {
  return id_of({reinterpret_cast<const char*>(numbers.data()), numbers.size() * sizeof(numbers[0])});
}

}  // namespace

Room::Room(NodeCapacity pools, std::uint64_t of_kind, std::uint64_t state)
    : id(state), kind(of_kind), capacity(std::make_shared<const NodeCapacity>(std::move(pools))) {
  each_free_amount(*capacity, [this](std::string_view, std::int64_t amount) { free.push_back(amount); });
}

Room room_of(NodeCapacity capacity) {
  // A pod may tolerate a condition's taint, and the kubelet refuses it all the same.
  PressureState pressure{capacity.pressure.get() != nullptr ? capacity.pressure.get()->met : std::set<Pressure>()};
  if (const Node* node = capacity.node.get()) pressure.met.insert(node->pressures.begin(), node->pressures.end());
  capacity.pressure = pressure;
  capacity.node = Gap();
  capacity.allocatable = capacity.requested = ResourceList();
  capacity.volume_disk = capacity.layer_disk = Gap();
  std::string key = record_admission(emptied(capacity)).SerializeAsString() + std::to_string(capacity.minor);
  if (const AdmissionPolicy* policy = capacity.policy.get())
    key += kCpuPolicyNames[policy->cpu] + kTopologyPolicyNames[policy->topology] + kTopologyScopeNames[policy->scope];
  for (const Pressure each : pressure.met) key += kPressureNames[each];
  for (const bool failed : {capacity.policy.failed(), capacity.cpus.failed(), capacity.devices.failed()})
    key += failed ? '1' : '0';
  const std::uint64_t id = id_of(key + record_admission(capacity).SerializeAsString());
  return {std::move(capacity), id_of(key), id};
}

NodeCapacity emptied(NodeCapacity capacity) {
  capacity.pressure = PressureState();
  if (CpuPool* cpus = capacity.cpus.get()) cpus->free = cpus->machine->online - cpus->reserved;
  if (MemoryPool* memory = capacity.memory.get()) {
    for (MemoryPool::Table& table : memory->tables) table.free = table.allocatable;
    std::ranges::fill(memory->uses, MemoryPool::Use());
  }
  if (DevicePool* devices = capacity.devices.get()) {
    for (DeviceGroup& group : *devices) group.free = group.total;
  }
  return capacity;
}

const PodDemand& Rooms::demand_of(const PodShape& shape) {
  auto& demand = demands_[shape.id];
  if (!demand) demand = std::make_unique<const PodDemand>(shape.demand());
  return *demand;
}

// To a pod, a NUMA node with more than it asks for is as one with just that much. So few rooms look different to it.
std::uint64_t Rooms::as_seen_by(const PodShape& shape, const Room& room) {
  const auto [known, added] = asked_.try_emplace({room.kind, shape.id});
  if (added) known->second = most_asked(*room.capacity, demand_of(shape).pod);
  if (!known->second) return room.id;
  Room::Amounts seen = *known->second;
  std::ranges::transform(seen, room.free, seen.begin(), std::ranges::min);
  return id_of_numbers(std::array{room.kind, id_of_numbers(seen)});
}

const std::string* Rooms::refusal(const Room& room, const PodShape& shape) {
  const auto [known, added] = refusals_.try_emplace({as_seen_by(shape, room), shape.id});
  if (!added) return known->second;
  const Admission admission = admit(*room.capacity, demand_of(shape), Detail::kVerdict);
  if (!admission.refusals.empty())
    known->second = &*texts_.insert("node(s) " + brief_reason(admission.refusals.front())).first;
  return known->second;
}

RoomRef Rooms::after(const Room& room, const PodShape& shape) {
  const auto [known, added] = after_.try_emplace({room.id, shape.id});
  if (!added) return known->second;
  const PodDemand& demand = demand_of(shape);
  const Admission admission = admit(*room.capacity, demand);
  if (!admission.admitted()) return known->second = std::make_shared<const Room>(room);
  NodeCapacity left = *room.capacity;
  charge(left, demand, admission);
  left.requested = ResourceList();
  return known->second =
             std::make_shared<const Room>(std::move(left), room.kind, id_of_numbers(std::array{room.id, shape.id}));
}

}  // namespace headroom

#include "extender/rooms.h"

#include "analysis/admission/wording.h"
#include "publish/admission_record.h"

namespace headroom {

RoomRef room_of(NodeCapacity capacity) {
  // A pod may tolerate a condition's taint, and the kubelet refuses it all the same.
  PressureState pressure{capacity.pressure.get() != nullptr ? capacity.pressure.get()->met : std::set<Pressure>()};
  if (const Node* node = capacity.node.get()) pressure.met.insert(node->pressures.begin(), node->pressures.end());
  capacity.pressure = pressure;
  capacity.node = Gap();
  capacity.allocatable = capacity.requested = ResourceList();
  capacity.volume_disk = capacity.layer_disk = Gap();
  std::string key = record_admission(capacity).SerializeAsString() + std::to_string(capacity.minor);
  if (const AdmissionPolicy* policy = capacity.policy.get())
    key += kCpuPolicyNames[policy->cpu] + kTopologyPolicyNames[policy->topology] + kTopologyScopeNames[policy->scope];
  for (const Pressure each : pressure.met) key += kPressureNames[each];
  for (const bool failed : {capacity.policy.failed(), capacity.cpus.failed(), capacity.devices.failed()})
    key += failed ? '1' : '0';
  return std::make_shared<const Room>(Room{std::move(capacity), id_of(key)});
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

const std::string* Rooms::refusal(const Room& room, const PodShape& shape) {
  const auto [known, added] = refusals_.try_emplace({room.id, shape.id});
  if (!added) return known->second;
  const Admission admission = admit(room.capacity, demand_of(shape), Detail::kVerdict);
  if (!admission.refusals.empty())
    known->second = &*texts_.insert("node(s) " + brief_reason(admission.refusals.front())).first;
  return known->second;
}

RoomRef Rooms::after(const RoomRef& room, const PodShape& shape) {
  const auto [known, added] = after_.try_emplace({room->id, shape.id});
  if (!added) return known->second;
  const PodDemand& demand = demand_of(shape);
  const Admission admission = admit(room->capacity, demand);
  if (!admission.admitted()) return known->second = room;
  const std::array ids{room->id, shape.id};
  Room next{room->capacity, id_of({reinterpret_cast<const char*>(ids.data()), sizeof(ids)})};
  charge(next.capacity, demand, admission);
  next.capacity.requested = ResourceList();
  return known->second = std::make_shared<const Room>(std::move(next));
}

}  // namespace headroom

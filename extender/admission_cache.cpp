#include "extender/admission_cache.h"

#include "analysis/admission/wording.h"
#include "summary/admission_record.h"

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

// The most that the pod could take of each, and one CPU to leave for the others.
PoolState::Amounts most_asked(const NodeCapacity& capacity, const Pod& pod) {
  ResourceList all;
  for (const Container& container : pod.containers) {
    ResourceList own = container.wanted.requests;
    for (const auto& [resource, limit] : container.wanted.limits) own.set(resource, std::max(own[resource], limit));
    all.add(own);
  }
  PoolState::Amounts asked;
  each_free_amount(capacity, [&](std::string_view resource, std::int64_t) {
    asked.push_back(resource.empty() ? std::numeric_limits<std::int64_t>::max() : all[resource].value());
  });
  if (capacity.cpus.get() != nullptr) ++asked.front();
  return asked;
}

template <class Numbers>
std::uint64_t id_of_numbers(const Numbers& numbers) {
  return id_of({reinterpret_cast<const char*>(numbers.data()), numbers.size() * sizeof(numbers[0])});
}

}  // namespace

PoolState::PoolState(NodeCapacity pools, std::uint64_t of_kind, std::uint64_t state)
    : id(state), kind(of_kind), capacity(std::make_shared<const NodeCapacity>(std::move(pools))) {
  each_free_amount(*capacity, [this](std::string_view, std::int64_t amount) { free.push_back(amount); });
}

PoolState pool_state_of(NodeCapacity capacity) {
  // A pod may tolerate a condition's taint, and the kubelet refuses it all the same.
  PressureState pressure{capacity.pressure.get() != nullptr ? capacity.pressure.value().met : std::set<Pressure>()};
  if (const Node* node = capacity.node.get()) pressure.met.insert(node->pressures.begin(), node->pressures.end());
  capacity.pressure = pressure;
  capacity.node = Gap();
  capacity.allocatable = capacity.requested = ResourceList();
  capacity.disks = Disks(Gap());
  capacity.corrected_memory.reset();
  std::string key = record_admission(emptied(capacity)).SerializeAsString() + std::to_string(capacity.minor);
  if (const AdmissionPolicy* policy = capacity.policy.get())
    key += kCpuPolicyNames[policy->cpu] + kTopologyPolicyNames[policy->topology] + kTopologyScopeNames[policy->scope];
  for (const Pressure each : pressure.met) key += kPressureNames[each];
  for (const bool each :
       {capacity.openshift, capacity.policy.failed(), capacity.cpus.failed(), capacity.devices.failed()})
    key += each ? '1' : '0';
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

const PodDemand& AdmissionCache::demand_of(const PodShape& shape) {
  constexpr std::size_t kMostBytes = 256 << 10;  // a parsed shape is some 30 times as large
  if (const auto known = demands_.find(shape.id); known != demands_.end()) return known->second;
  if (demand_bytes_ > kMostBytes) {
    demands_.clear();
    demand_bytes_ = 0;
  }
  demand_bytes_ += shape.bytes.size();
  return demands_.emplace(shape.id, shape.demand()).first->second;
}

// Free amounts are capped at what the pod asks for, since more changes no verdict. Many nodes then share one key.
std::uint64_t AdmissionCache::as_seen_by(const PodShape& shape, const PoolState& pools) {
  const auto [known, added] = asked_.try_emplace({pools.kind, shape.id});
  if (added) known->second = most_asked(*pools.capacity, demand_of(shape).pod);
  PoolState::Amounts seen = known->second;
  std::ranges::transform(seen, pools.free, seen.begin(), std::ranges::min);
  return id_of_numbers(std::array{pools.kind, id_of_numbers(seen)});
}

AdmissionCache::Remembered AdmissionCache::judge(const PoolState& pools, const PodShape& shape) {
  const PodDemand& demand = demand_of(shape);
  const Admission admission = admit(*pools.capacity, demand, Detail::kVerdict);
  const std::vector<Reason>& reasons = admission.reasons();
  const auto reason = std::ranges::find_if(reasons, [&](const Reason& each) {
    return !admission.refusals.empty() || extender_refuses(each, is_critical(*demand.pod.object));
  });
  if (reason == reasons.end()) return {nullptr, admission.rests_on_cpu_ids};
  const bool rejects = !admission.refusals.empty() && !std::holds_alternative<reason::UnderPressure>(*reason);
  const Refusal refusal{rejects ? Refusal::Kind::kRejection : Refusal::Kind::kRisk,
                        "node(s) " + text_of(*reason).with_advice()};
  return {&refusals_.emplace(refusal.text, refusal).first->second, admission.rests_on_cpu_ids};
}

const Refusal* AdmissionCache::refusal(const PoolState& pools, const PodShape& shape, const Budget& budget) {
  const Key alike{as_seen_by(shape, pools), shape.id};
  const Key own{pools.id, shape.id};
  auto known = verdicts_.find(alike);
  if (known != verdicts_.end() && known->second.rests_on_cpu_ids) known = verdicts_.find(own);
  if (known != verdicts_.end()) return known->second.refusal;
  if (!budget.has_time()) return nullptr;
  const Remembered verdict = judge(pools, shape);
  if (verdicts_.emplace(alike, verdict).first->second.rests_on_cpu_ids) verdicts_.emplace(own, verdict);
  return verdict.refusal;
}

PoolStateRef AdmissionCache::after(const PoolState& pools, const PodShape& shape) {
  PoolStateRef& known = after_[{pools.id, shape.id}];
  if (known) return known;
  NodeCapacity left = *pools.capacity;
  if (!charge_pools(left, demand_of(shape))) return known = std::make_shared<const PoolState>(pools);
  return known = std::make_shared<const PoolState>(std::move(left), pools.kind,
                                                   id_of_numbers(std::array{pools.id, shape.id}));
}

PoolStateRef AdmissionCache::after(const PoolState& pools, const PodShape& shape, Budget& budget) {
  if (const auto known = after_.find({pools.id, shape.id}); known != after_.end()) return known->second;
  if (budget.placements == 0 || !budget.has_time()) return nullptr;
  --budget.placements;
  return after(pools, shape);
}

}  // namespace headroom

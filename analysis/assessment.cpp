#include "analysis/assessment.h"

#include "analysis/numa/pools.h"
#include "model/requests.h"

namespace headroom {
namespace {

std::optional<Gap> first_failure(const NodeState& node, std::initializer_list<Source> sources) {
  for (const Source source : sources) {
    if (auto gap = node.gap_of(source); gap && gap->failed) return gap;
  }
  return std::nullopt;
}

Known<PressureState> pressure_state(const Assessment& facts) {
  if (auto gap = first_failure(facts.node, {Source::kKubelet, Source::kFilesystems, Source::kGauges})) return *gap;
  if (facts.node.readings().kubelet_process() == v1::Snapshot::GONE && facts.node.gap_of(Source::kPodResources))
    return Gap{Source::kKubelet, "the kubelet is not running", true};
  PressureState state;
  for (const SignalForecast& forecast : facts.forecasts) {
    if (forecast.met) state.met.insert(pressure_of(forecast.signal.id));
  }
  for (const Pressure kind : {Pressure::kDisk, Pressure::kPids, Pressure::kMemoryUse}) {
    if (const auto due = alerting(facts.forecasts, kind); !due.empty())
      state.forecast.push_back(due.front()->signal.id);
  }
  return state;
}

NodeCapacity capacity_of(const Assessment& facts) {
  const NodeState& node = facts.node;
  NodeCapacity capacity(node.policy.gap() != nullptr ? *node.policy.gap() : Gap());
  capacity.minor = node.minor;
  capacity.openshift = is_openshift(node.readings().node());
  capacity.node = node.node;
  capacity.allocatable = node.allocatable;
  if (auto gap = first_failure(node, {Source::kTopology, Source::kKubelet, Source::kNode})) capacity.allocatable = *gap;
  capacity.requested = node.requested;
  if (ResourceList sums;
      !node.readings().has_pods() && sums.read("", node.readings().described_requests()) && !sums.empty())
    capacity.requested = sums;
  if (auto gap = first_failure(node, {Source::kPodList})) capacity.requested = *gap;
  for (const PodState& pod : node.pods) {
    std::ranges::move(host_ports_of(pod), std::back_inserter(capacity.ports));
    capacity.scheduler_only.add(scheduler_only_requests(pod, node.minor));
  }
  capacity.phantoms.cpu = Quantity::from_millis(facts.cpu.phantom_millis.value_or(0));
  for (const CpuAccounts::Correction& each : facts.cpu.corrections) {
    if (each.millis > 0) capacity.phantoms.pods.push_back(each.pod);
  }
  if (const KubeletPolicy* policy = node.policy.get()) capacity.policy = policy->admission;
  capacity.cpus = node.pool;
  // PodResources stands in for the figures, but lacks the CPUs that init containers keep.
  if (node.checkpoint.failed()) capacity.cpus = *node.checkpoint.gap();
  capacity.memory = memory_pool(node);
  capacity.devices = device_pool(node);
  capacity.disks.volumes = disk_room(node, facts.disks, v1::Filesystem::NODEFS);
  const bool has_own = find_filesystem(node.readings(), v1::Filesystem::CONTAINERFS) != nullptr;
  capacity.disks.layers = disk_room(node, facts.disks, has_own ? v1::Filesystem::CONTAINERFS : v1::Filesystem::IMAGEFS);
  if (const MemoryAccounts* memory = facts.memory.get()) capacity.corrected_memory = memory->corrected;
  capacity.pressure = pressure_state(facts);
  return capacity;
}

}  // namespace

Assessment::Assessment(const NodeState& state, HistoryTracker& tracker)
    : node(state),
      owners_(node, tracker),
      cpu(account_cpus(node, tracker)),
      cpu_use(measure_cpu_use(node, tracker)),
      overheads(account_overhead(node, tracker)),
      signals(observe_signals(node)),
      memory(account_memory(node, signals, tracker)),
      disks(account_disks(node, signals)),
      storage(account_pod_storage(node, disks, tracker)),
      forecasts(forecast_pressure(node, signals, disks, owners_, tracker)),
      limits(forecast_limits(node, owners_)),
      memory_limits(forecast_memory_limits(node, owners_)),
      volumes(forecast_volumes(node, owners_)),
      hidden_files(find_hidden_files(node, disks, owners_)),
      incidents(record_incidents(node, forecasts, tracker)),
      oom_kills(record_oom_kills(node, signals, tracker)),
      runaways(find_runaways(node, tracker)),
      capacity(capacity_of(*this)) {}

std::vector<Gap> Assessment::gaps() const {
  std::vector<Gap> all;
  const auto add = [&](const Gap& gap) {
    const auto known = std::ranges::find(all, gap.source, &Gap::source);
    if (known == all.end()) {
      all.push_back(gap);
    } else if (gap.failed && !known->failed) {
      *known = gap;
    }
  };
  for (std::size_t index = 0; index < kSourceNames.words.size(); ++index) {
    if (const auto gap = node.gap_of(static_cast<Source>(index))) add(*gap);
  }
  for (const Gap* gap : {node.reserved.gap(), node.pool.gap(), capacity.memory.gap(), capacity.devices.gap()}) {
    if (gap != nullptr && gap->failed) add(*gap);
  }
  return all;
}

}  // namespace headroom

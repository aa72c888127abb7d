#include "analysis/report.h"

#include "analysis/accounts.h"
#include "analysis/admission/largest.h"
#include "analysis/allocatable.h"
#include "analysis/restart/preview.h"
#include "analysis/storage/report.h"
#include "base/units.h"
#include "model/kubelet_settings.h"
#include "model/version.h"

namespace headroom {
namespace {

void describe_node(const NodeState& node, v1::Report& report) {
  const v1::Snapshot& snapshot = node.readings();
  report.set_node_name(snapshot.node_name());
  if (snapshot.has_time()) *report.mutable_time() = snapshot.time();
  report.set_estimate(snapshot.pods().estimate());
  report.set_horizon_seconds(node.horizon().count());
  report.set_kubernetes_version(snapshot.node().status().node_info().kubelet_version());
  if (!parse_version(report.kubernetes_version())) {
    report.set_kubernetes_version(fmt::format("v1.{}", kAssumedKubernetesMinor));
    report.add_notes(fmt::format("Kubernetes 1.{} is assumed: no Node gives its version.", kAssumedKubernetesMinor));
  }
  if (report.estimate()) {
    report.add_notes("Requests are an estimate from the runtime and the static manifests, without the API server.");
  }
  if (snapshot.kubelet().flags_hidden())
    report.add_notes("k3s erases its command line, so a --kubelet-arg there may be missed.");
  for (const std::string& note : node.notes) report.add_notes(note);
  if (!snapshot.kubelet().edited_path().empty()) return;
  for (const auto& [name, value] : flatten_settings(snapshot.kubelet().config())) {
    v1::Setting& setting = *report.add_kubelet_settings();
    setting.set_name(name);
    setting.set_value(value);
    setting.set_source(std::string(lookup(snapshot.kubelet().value_sources(), name)));
  }
}

void describe_memory(const Assessment& facts, v1::Report& report) {
  const NodeState& node = facts.node;
  v1::MemoryReport memory;
  if (node.allocatable.has(kMemory)) memory.set_allocatable_bytes(node.allocatable[kMemory].value());
  if (const ResourceList* requested = node.requested.get();
      requested != nullptr && !node.readings().pods().memory_unknown())
    memory.set_requested_bytes((*requested)[kMemory].value());
  if (const MemoryAccounts* accounts = facts.memory.get()) {
    memory.set_corrected_allocatable_bytes(accounts->corrected);
    memory.set_host_bytes(accounts->host);
    memory.set_reserved_bytes(node.policy.value().reserved[kMemory].value());
    for (const auto& [reason, bytes] : accounts->corrections) {
      memory.add_corrections()->set_reason(std::string(reason));
      memory.mutable_corrections()->rbegin()->set_bytes(bytes);
    }
    if (!accounts->kernel)
      report.add_notes("Real allocatable memory is by the kubelet's count alone. The kernel may kill before that.");
  }
  if (memory.ByteSizeLong() > 0) *report.mutable_memory() = memory;
}

// Exit statuses, `source_up` and the annotation's `failedSources` all follow from these.
void describe_sources(const Assessment& facts, v1::Report& report) {
  auto& sources = *report.mutable_sources() = facts.node.readings().sources();
  for (const Gap& gap : facts.gaps()) {
    const auto source = std::ranges::find(sources, kSourceNames[gap.source], &v1::Source::name);
    if (!gap.failed || source == sources.end() || source->state() != v1::Source::OK) continue;
    source->set_state(v1::Source::FAILED);
    source->set_detail(gap.detail);
  }
}

void describe_machine(const Machine& machine, const CpuPool* pool, v1::Report& report) {
  v1::TopologySummary& topology = *report.mutable_topology();
  topology.set_cpus(machine.online.size());
  topology.set_cores(static_cast<int>(machine.cores.size()));
  topology.set_sockets(static_cast<int>(machine.sockets.size()));
  topology.set_numa_nodes(static_cast<int>(machine.numa_nodes.size()));
  report.mutable_cpu()->set_cpus_per_core(machine.cpus_per_core);
  for (const CpuGroup& group : machine.numa_nodes) {
    v1::CpuReport::Numa& numa = *report.mutable_cpu()->add_numa();
    numa.set_id(group.id);
    numa.set_cpus(group.cpus.size());
    if (pool != nullptr) numa.set_free_cpus(group.cpus.count_in(pool->free));
    if (pool != nullptr) numa.set_reserved_siblings(group.cpus.count_in(pool->reserved_siblings()));
    for (const CpuGroup& core : machine.cores) {
      if (core.cpus.meets(group.cpus)) numa.add_cores(core.cpus.str());
    }
  }
}

void describe_pool(const NodeState& node, const CpuPool& pool, const AdmissionPolicy& policy, v1::CpuReport& cpu) {
  cpu.set_full_pcpus_only(policy.full_pcpus_only);
  cpu.set_assigned_cpus(node.held.str());
  cpu.set_shared_cpus((policy.reserved_outside_pool ? pool.free : pool.free | pool.reserved).str());
  for (const PodState& pod : node.pods) {
    for (const auto& [container, cpus] : pod.assigned) {
      v1::CpuReport::Assignment& assignment = *cpu.add_assignments();
      assignment.set_pod(pod.name);
      assignment.set_container(container);
      assignment.set_cpus(cpus.str());
    }
  }
}

void describe_held_back(const HeldBack& held, v1::CpuReport::HeldBack& out) {
  constexpr int kMostHolders = 10;
  out.set_cpus(held.cpus);
  out.set_millis_to_next_core(held.to_next_core.millis());
  for (const auto& [pod, amount] : held.holders) {
    if (out.holders_size() == kMostHolders) break;
    out.add_holders()->set_pod(pod);
    out.mutable_holders()->rbegin()->set_millis(amount.millis());
  }
}

void describe_numa(const Machine& machine, const NodeCapacity& capacity, v1::Report& report) {
  const MemoryPool memory = capacity.memory.get() != nullptr ? capacity.memory.value() : MemoryPool();
  const DevicePool devices = capacity.devices.get() != nullptr ? capacity.devices.value() : DevicePool();
  for (std::size_t node = 0; node < machine.nodes.size(); ++node) {
    v1::NumaResources numa;
    const auto add = [&](const std::string& name, std::int64_t allocatable, std::int64_t free) {
      if (allocatable == 0) return;
      if (numa.resources().empty() || numa.resources().rbegin()->name() != name) numa.add_resources()->set_name(name);
      v1::NumaResources::Resource& resource = *numa.mutable_resources()->rbegin();
      resource.set_allocatable(resource.allocatable() + allocatable);
      resource.set_free(resource.free() + free);
    };
    for (const MemoryPool::Table& table : memory.tables) add(table.resource, table.allocatable[node], table.free[node]);
    for (const DeviceGroup& group : devices) {
      if ((group.nodes & node_bit(node)) != 0) add(group.resource, group.total, group.free);
    }
    if (numa.resources().empty()) continue;
    numa.set_id(machine.nodes[node].id);
    if (!memory.uses.empty() && memory.uses[node].assignments > 0 && std::popcount(memory.uses[node].cells) > 1) {
      numa.set_memory_group(machine.ids_of(memory.uses[node].cells));
    }
    *report.add_numa() = std::move(numa);
  }
}

void describe_cpus(const Assessment& facts, v1::CpuReport& cpu) {
  const NodeState& node = facts.node;
  if (const KubeletPolicy* policy = node.policy.get()) {
    cpu.set_reserved_millis(policy->reserved[kCpu].millis());
    cpu.set_policy(kCpuPolicyNames[policy->admission.cpu]);
    cpu.set_topology_policy(kTopologyPolicyNames[policy->admission.topology]);
    cpu.set_topology_scope(kTopologyScopeNames[policy->admission.scope]);
    if (const CpuPool* pool = node.pool.get()) describe_pool(node, *pool, policy->admission, cpu);
  }
  if (facts.cpu_use.host) cpu.set_host_millis(std::llround(*facts.cpu_use.host * 1000));
  cpu.mutable_throttled()->Assign(facts.cpu_use.throttled.begin(), facts.cpu_use.throttled.end());
  if (const CpuSet* reserved = node.reserved.get()) cpu.set_reserved_cpus(reserved->str());
  if (node.allocatable.has(kCpu)) cpu.set_allocatable_millis(node.allocatable[kCpu].millis());
  if (const ResourceList* requested = node.requested.get()) cpu.set_requested_millis((*requested)[kCpu].millis());

  const CpuAccounts& accounts = facts.cpu;
  Quantity corrected = node.allocatable[kCpu];
  for (const CpuAccounts::Correction& each : accounts.corrections) {
    v1::CpuReport::Correction& correction = *cpu.add_corrections();
    correction.set_reason(std::string(each.reason));
    if (!each.pod.empty()) correction.set_pod(each.pod);
    correction.set_millis(each.millis);
    corrected += Quantity::from_millis(each.millis);
  }
  if (accounts.phantom_millis) cpu.set_phantom_millis(*accounts.phantom_millis);
  if (!accounts.exclusive_now) return;
  cpu.set_exclusive_cpus_now(*accounts.exclusive_now);
  const bool has_slot = node.spare(kPods).value_or(Quantity::from_value(1)).positive();
  cpu.set_largest_container_cpus(
      has_slot ? largest_container(node.pool.value(), node.policy.value().admission, *node.spare(kCpu)) : 0);
  if (accounts.held_back) describe_held_back(*accounts.held_back, *cpu.mutable_held_back());
  if (!accounts.lost) return;
  cpu.set_exclusive_cpus_corrected(*accounts.exclusive_corrected);
  cpu.set_lost_cpus(accounts.lost->str());
  cpu.set_corrected_allocatable_millis(corrected.millis());
}

void describe_overhead(const OverheadAccount& account, v1::Overhead& out) {
  out.set_pod(account.pod->name);
  out.set_runtime_class(account.pod->spec().runtime_class_name());
  out.set_declared_cpu_millis(account.pod->overhead[kCpu].millis());
  out.set_declared_memory_bytes(account.pod->overhead[kMemory].value());
  if (account.cpu_millis) out.set_measured_cpu_millis(*account.cpu_millis);
  if (account.memory) out.set_measured_memory_bytes(*account.memory);
  if (!account.guest) return;
  out.set_guest_vcpus(account.guest->vcpus);
  out.set_guest_memory_bytes(account.guest->memory);
  out.add_notes("The guest's size follows from the limits and Kata's defaults; it is not overhead.");
  if (!account.inseparable_memory) return;
  out.set_inseparable_memory_bytes(*account.inseparable_memory);
  out.add_notes(account.memory
                    ? "The guest kernel and agent are overhead too, but cannot be separated from the guest's memory."
                    : "The guest's memory is not shared memory, so the hypervisor's own cannot be separated from it.");
}

void describe_signal(const SignalForecast& forecast, bool thresholds_known, v1::Signal& out) {
  const SignalState& signal = forecast.signal;
  out.set_name(signal.name());
  out.set_available(signal.available);
  out.set_capacity(signal.capacity);
  if (thresholds_known) out.set_met(forecast.met);
  if (signal.hard) out.set_threshold(*signal.hard);
  if (signal.soft) out.set_soft_threshold(*signal.soft);
  if (signal.soft) out.set_soft_grace_seconds(signal.grace.count());
  if (!forecast.pressure) return;
  out.set_minimum_reclaim(signal.minimum_reclaim);
  *out.mutable_pressure() = to_forecast(*forecast.pressure);
  *out.mutable_eviction() = to_forecast(forecast.eviction);
  out.set_steady(forecast.pressure->steady);
  out.mutable_excused()->Assign(forecast.excused.begin(), forecast.excused.end());
  out.mutable_drivers()->Assign(forecast.blame.pods.begin(), forecast.blame.pods.end());
  out.mutable_eviction_order()->Assign(forecast.victims.begin(), forecast.victims.end());
}

// The series counts page cache and disk that is allocated ahead as available, which the kubelet does not.
void describe_course(const NodeState& node, const SignalState& signal, v1::Signal& out) {
  constexpr std::size_t kMostPoints = 60;
  const auto& all = node.readings().history().series();
  const auto series = all.find(HistoryKey{Topic::kSignal, signal.name()}.str());
  const std::vector<Sample> samples = series == all.end() ? std::vector<Sample>() : samples_of(series->second);
  const std::size_t points = std::min(samples.size(), kMostPoints);
  for (std::size_t point = 1; point <= points; ++point) {
    const auto& [time, value] = samples[point * samples.size() / points - 1];
    out.add_course(
        std::llround(std::clamp(value - static_cast<double>(signal.reclaimable + signal.unwritten), 0.0, 1e18)));
    out.add_course_ages(static_cast<int>(std::clamp(unix_seconds(node.now()) - time, 0.0, 1e9)));
  }
}

void describe_resources(const Assessment& facts, v1::Report& report) {
  const NodeState& node = facts.node;
  ResourceList capacity = node_capacity(node);
  capacity.fill(node.allocatable);
  ResourceList used;
  for (const SignalState& signal : facts.signals) {
    const Quantity taken = Quantity::from_value(signal.capacity - signal.available);
    if (signal.id == Signal::kMemoryBytes) used.set(kMemory, taken);
    if (signal.id == Signal::kNodefsBytes) used.set(kEphemeralStorage, taken);
  }
  for (v1::ResourceAccount& each :
       account_resources({capacity, node.allocatable, facts.capacity.requested.get(), node.policy.get(), used}))
    *report.add_resources() = std::move(each);
}

// With no trend to go by, present use still says who has filled a disk.
void name_disk_holder(v1::Report& report) {
  const v1::StorageReport& storage = report.storage();
  if (storage.pods().empty() || !storage.has_writable_bytes()) return;
  const v1::StorageReport::Pod& largest = storage.pods(0);
  if (largest.actual_bytes() <= storage.corrected_allocatable_bytes() / 2 ||
      storage.writable_bytes() >= storage.corrected_allocatable_bytes() / 10)
    return;
  report.add_notes(fmt::format("{} holds {}, which is most of the disk. Only {} can still be written.", largest.pod(),
                               format_bytes(largest.actual_bytes()), format_bytes(storage.writable_bytes())));
}

// What people expect of these settings, and do not get.
void describe_implications(const NodeState& node, v1::Report& report) {
  const KubeletPolicy* policy = node.policy.get();
  if (policy == nullptr || policy->reserved_cpus.empty() || policy->admission.reserved_outside_pool) return;
  report.add_notes(fmt::format("Ordinary pods still run on the reserved CPUs {}. To keep them off, {}.",
                               policy->reserved_cpus.str(),
                               policy->admission.cpu == CpuPolicy::kStatic
                                   ? "add strict-cpu-reservation to cpuManagerPolicyOptions"
                                   : "use the static cpuManagerPolicy with its option strict-cpu-reservation"));
}

void describe_exhaustion(const SignalForecast& forecast, v1::Signal& out) {
  if (forecast.signal.hidden > 0) out.set_real_available(forecast.signal.available - forecast.signal.hidden);
  *out.mutable_exhaustion() = to_forecast(*forecast.pressure);
  out.set_steady(out.steady() || forecast.pressure->steady);
  if (forecast.alerts()) out.mutable_drivers()->Assign(forecast.blame.pods.begin(), forecast.blame.pods.end());
}

void describe_finding(const TrackedFinding& tracked, v1::Report& report) {
  v1::Finding& out = !tracked.settled   ? *report.add_pending_findings()
                     : tracked.silenced ? *report.add_silenced_findings()
                                        : *report.add_findings();
  out.set_id(std::string(tracked.kind->id));
  out.set_severity(tracked.severity());
  if (!tracked.pod.empty()) out.set_pod(tracked.pod);
  if (!tracked.container.empty()) out.set_container(tracked.container);
  if (!tracked.cause.empty()) out.set_cause(tracked.cause);
  if (tracked.since) *out.mutable_since() = to_timestamp(*tracked.since);
  out.set_message(tracked.message);
  out.mutable_evidence()->Assign(tracked.evidence.begin(), tracked.evidence.end());
  out.set_fix(tracked.fix);
}

}  // namespace

v1::Report make_report(const Assessment& facts, const FindingSet& finding_set,
                       const std::vector<v1::Episode>& timeline) {
  v1::Report report;
  const NodeState& node = facts.node;
  describe_node(node, report);
  describe_sources(facts, report);
  if (const auto* machine = node.machine.get()) {
    describe_machine(**machine, node.pool.get(), report);
    describe_numa(**machine, facts.capacity, report);
  }
  describe_cpus(facts, *report.mutable_cpu());
  describe_memory(facts, report);
  describe_resources(facts, report);
  describe_implications(node, report);
  report.mutable_timeline()->Assign(timeline.begin(), timeline.end());
  *report.mutable_storage() = make_storage_report(facts);
  name_disk_holder(report);
  for (const SignalForecast& forecast : facts.forecasts) {
    if (forecast.unseen) {
      describe_exhaustion(forecast, *report.mutable_signals()->rbegin());
    } else {
      describe_signal(forecast, node.policy.get() != nullptr, *report.add_signals());
      describe_course(node, forecast.signal, *report.mutable_signals()->rbegin());
    }
  }
  for (const Incident& each : facts.incidents) *report.add_incidents() = each.message();
  report.mutable_oom_kills()->Assign(facts.oom_kills.begin(), facts.oom_kills.end());
  for (const OverheadAccount& account : facts.overheads) describe_overhead(account, *report.add_overheads());
  for (const TrackedFinding& tracked : finding_set.findings) {
    if (tracked.settled || !tracked.silenced) describe_finding(tracked, report);
  }
  report.mutable_not_checked()->Assign(finding_set.not_checked.begin(), finding_set.not_checked.end());
  if (const v1::Kubelet& kubelet = node.readings().kubelet(); kubelet.has_config_after_restart())
    *report.mutable_after_restart() = preview_restart(node, report, {kubelet.config_after_restart()});
  return report;
}

std::vector<const v1::Finding*> leading_findings(const v1::Report& report, std::size_t most) {
  std::map<std::pair<std::string_view, int>, int> seen;
  std::vector<std::pair<bool, int>> ranks;  // whether it repeats an earlier kind, and its place
  ranks.reserve(static_cast<std::size_t>(report.findings_size()));
  for (const v1::Finding& each : report.findings())
    ranks.emplace_back(seen[{each.id(), each.severity()}]++ > 0, static_cast<int>(ranks.size()));
  std::ranges::sort(ranks);
  ranks.resize(std::min(ranks.size(), most));
  std::ranges::sort(ranks, {}, &std::pair<bool, int>::second);
  std::vector<const v1::Finding*> leading;
  leading.reserve(ranks.size());
  for (const auto& [repeats, place] : ranks) leading.push_back(&report.findings(place));
  return leading;
}

v1::Report brief_report(const v1::Report& report) {
  v1::Report brief = report;
  brief.clear_overheads();
  brief.clear_kubelet_settings();
  brief.mutable_cpu()->clear_assignments();
  brief.mutable_cpu()->clear_throttled();
  for (v1::CpuReport::Numa& numa : *brief.mutable_cpu()->mutable_numa()) numa.clear_cores();
  brief.mutable_storage()->clear_pods();
  brief.mutable_storage()->clear_limits();
  brief.mutable_storage()->clear_eviction_order();
  brief.mutable_storage()->clear_growing();
  brief.clear_timeline();
  for (v1::Signal& signal : *brief.mutable_signals()) {
    signal.clear_eviction_order();
    signal.clear_course();
    signal.clear_course_ages();
  }
  return v1::Report(brief);  // a copy, since clearing keeps the memory
}

}  // namespace headroom

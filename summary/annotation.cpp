#include "summary/annotation.h"

#include <algorithm>
#include <cmath>

#include "analysis/report.h"
#include "analysis/storage/usage.h"
#include "base/document/json.h"
#include "base/units.h"
#include "model/names.h"
#include "model/pod_marks.h"
#include "summary/admission_record.h"

namespace headroom {
namespace {

constexpr int kMostSummaryFindings = 16;
constexpr int kMostVmDisks = 24;

void summarize_cpus(const v1::CpuReport& cpu, v1::NodeSummary::Cpu& out) {
  out.set_policy(cpu.policy());
  if (cpu.has_allocatable_millis()) out.set_allocatable_millis(cpu.allocatable_millis());
  if (cpu.has_phantom_millis()) out.set_phantom_millis(cpu.phantom_millis());
  if (cpu.has_corrected_allocatable_millis()) out.set_corrected_allocatable_millis(cpu.corrected_allocatable_millis());
  if (cpu.has_exclusive_cpus_now()) out.set_exclusive_cpus_now(cpu.exclusive_cpus_now());
  if (cpu.has_exclusive_cpus_corrected()) out.set_exclusive_cpus_corrected(cpu.exclusive_cpus_corrected());
  if (cpu.has_largest_container_cpus()) out.set_largest_container_cpus(cpu.largest_container_cpus());
  out.set_held_back_cpus(cpu.held_back().cpus());
  out.set_full_pcpus_only(cpu.full_pcpus_only());
  out.set_cpus_per_core(cpu.cpus_per_core());
  out.set_topology_policy(cpu.topology_policy());
  out.set_topology_scope(cpu.topology_scope());
}

void summarize_memory(const v1::MemoryReport& memory, v1::NodeSummary::Memory& out) {
  if (memory.has_allocatable_bytes()) out.set_allocatable_bytes(memory.allocatable_bytes());
  if (memory.has_corrected_allocatable_bytes())
    out.set_corrected_allocatable_bytes(memory.corrected_allocatable_bytes());
}

// Pods choose the names of resources, so only those that the Node has count.
void summarize_requests(const NodeState& node, v1::NodeSummary& summary) {
  if (node.gap_of(Source::kPodList)) return;
  for (const auto& [resource, amount] : node.requested.value()) {
    if (amount.positive() && node.allocatable.has(resource)) (*summary.mutable_requested())[resource] = amount.str();
  }
  (*summary.mutable_requested())[std::string(kPods)] = node.requested.value()[kPods].str();
}

void summarize_storage(const v1::StorageReport& storage, const NodeCapacity& capacity, v1::NodeSummary::Storage& out) {
  if (storage.has_allocatable_bytes()) out.set_allocatable_bytes(storage.allocatable_bytes());
  if (storage.has_writable_bytes()) out.set_writable_bytes(storage.writable_bytes());
  if (storage.has_corrected_allocatable_bytes())
    out.set_corrected_allocatable_bytes(storage.corrected_allocatable_bytes());
  const DiskRoom* volumes = capacity.disks.volumes.get();
  const DiskRoom* layers = capacity.disks.layers.get();
  if (volumes != nullptr && volumes->promised.get() != nullptr) {
    out.set_promised_bytes(volumes->promised.value());
    out.set_requests_written_bytes(volumes->written);
  }
  if (layers == nullptr || layers->name == "nodefs") return;
  out.set_layer_writable_bytes(layers->writable);
  if (layers->promised.get() == nullptr) return;
  out.set_layer_promised_bytes(layers->promised.value());
  out.set_layer_requests_written_bytes(layers->written);
}

void summarize_forecasts(const Assessment& facts, v1::NodeSummary& summary) {
  const auto instant = [&](Seconds ahead) {
    return to_timestamp(std::chrono::floor<std::chrono::minutes>(facts.node.now() + std::min(ahead, Seconds(1e9))));
  };
  for (const SignalForecast& forecast : facts.forecasts) {
    if (!forecast.alerts()) continue;
    v1::NodeSummary::Forecast& out = *summary.add_forecasts();
    out.set_signal(forecast.signal.name());
    out.set_met(forecast.met);
    if (forecast.pressure->time_left) *out.mutable_pressure_at() = instant(*forecast.pressure->time_left);
    if (forecast.eviction.time_left) *out.mutable_eviction_at() = instant(*forecast.eviction.time_left);
    if (forecast.blame.kind == Blame::Kind::kPod) out.set_culprit(forecast.blame.pods.front());
    if (forecast.first_victim_certain) out.set_first_victim(forecast.victims.front());
  }
}

void summarize_vm_disks(const NodeState& node, v1::NodeSummary& summary) {
  auto& disks = *summary.mutable_vm_disks();
  for (const PodState& pod : node.pods) {
    if (!is_vm_launcher(*pod.object) || pod.usage == nullptr || pod.usage->incomplete()) continue;
    const UsageSum held = sum_usage(pod, {UsageItem::VOLUME});
    v1::NodeSummary::VmDisk& disk = *disks.Add();
    disk.set_pod(pod.name);
    disk.set_actual_bytes(held.bytes);
    disk.set_promised_bytes(held.promised);
  }
  std::stable_sort(disks.pointer_begin(), disks.pointer_end(), [](const auto* left, const auto* right) {
    return left->actual_bytes() + left->promised_bytes() > right->actual_bytes() + right->promised_bytes();
  });
  while (disks.size() > kMostVmDisks) disks.RemoveLast();
}

void summarize_incidents(const v1::Report& report, v1::NodeSummary& summary) {
  constexpr int kMostIncidents = 2;
  constexpr int kMostNames = 4;
  for (const v1::Incident& each : report.incidents()) {
    if (each.evicted().empty()) continue;
    v1::Incident& brief = *summary.add_incidents() = each;
    if (each.evicted_size() > kMostNames)
      brief.set_more_evicted(each.more_evicted() + each.evicted_size() - kMostNames);
    for (auto* names : {brief.mutable_drivers(), brief.mutable_host_growth(), brief.mutable_evicted()})
      names->erase(names->begin() + std::min(names->size(), kMostNames), names->end());
    if (summary.incidents_size() > kMostIncidents) summary.mutable_incidents()->DeleteSubrange(0, 1);
  }
}

void mark_counted_pods(const Analysis& sample, v1::NodeSummary& summary) {
  std::vector<PodMark> placed;
  std::vector<PodMark> writers;
  for (const PodState& pod : sample.node.pods) {
    if (pod.allocated || !pod.held.empty()) placed.push_back(mark_of(pod.uid));
    const bool has_disks = is_vm_launcher(*pod.object) && sum_usage(pod, {UsageItem::VOLUME}).promised > 0;
    if (summary.storage().has_promised_bytes() &&
        (has_disks || has_key(pod.metadata().annotations(), kWritesAnnotation)))
      writers.push_back(mark_of(pod.uid));
  }
  summary.set_counted_pods(pack_marks(placed));
  summary.set_counted_writers(pack_marks(writers));
}

bool bytes_moved(std::int64_t before, std::int64_t now) {
  return std::abs(before - now) > std::max(std::min(before, now) / 10, 256 * kMiB);
}

// A figure that has risen promises nothing false, and can wait longer for a heartbeat to carry it.
bool memory_moved(std::int64_t before, std::int64_t now) {
  return before - now > std::max(now / 50, 64 * kMiB) || bytes_moved(before, now);
}

// An instant that has passed stays as it is while the line stays crossed.
bool instant_moved(const google::protobuf::Timestamp& before, const google::protobuf::Timestamp& now, Instant time) {
  const Seconds earlier = std::max(to_instant(before), time) - time;
  const Seconds later = std::max(to_instant(now), time) - time;
  return std::chrono::abs(earlier - later) > std::max<Seconds>(2min, std::min(earlier, later) / 2);
}

// The requests and the incidents go first, since they can be had elsewhere. Then the longer list loses its last entry,
// and the worst finding always stays.
void fit_to_limit(v1::NodeSummary& summary) {
  constexpr std::size_t kMostBytes = 4000;
  if (to_json(summary, JsonStyle::kAnswerLine).size() > kMostBytes) summary.clear_requested();
  while (!summary.incidents().empty() && to_json(summary, JsonStyle::kAnswerLine).size() > kMostBytes)
    summary.mutable_incidents()->DeleteSubrange(0, 1);
  while (summary.vm_disks_size() + summary.findings_size() > 1 &&
         to_json(summary, JsonStyle::kAnswerLine).size() > kMostBytes) {
    if (summary.vm_disks_size() >= summary.findings_size()) {
      summary.mutable_vm_disks()->RemoveLast();
    } else {
      summary.mutable_findings()->RemoveLast();
    }
  }
}

// The summary without what drifts.
std::string steady_part(v1::NodeSummary summary) {
  v1::NodeSummary::Storage storage;
  storage.set_allocatable_bytes(summary.storage().allocatable_bytes());
  if (summary.storage().has_writable_bytes()) storage.set_writable_bytes(0);
  *summary.mutable_storage() = storage;
  if (summary.memory().has_corrected_allocatable_bytes()) summary.mutable_memory()->set_corrected_allocatable_bytes(0);
  summary.clear_vm_disks();
  summary.clear_requested();
  summary.mutable_cpu()->clear_held_back_cpus();
  for (v1::Incident& incident : *summary.mutable_incidents()) incident.clear_ended();
  for (v1::NodeSummary::Forecast& forecast : *summary.mutable_forecasts()) {
    forecast.clear_pressure_at();
    forecast.clear_eviction_at();
  }
  return summary.SerializeAsString();
}

v1::OomKill latest_kill(const v1::Report& report, const std::string& pod) {
  v1::OomKill latest;
  for (const v1::OomKill& each : report.oom_kills()) {
    if (each.pod() == pod) latest = each;
  }
  latest.clear_pod();
  latest.clear_first();
  latest.clear_last();
  latest.clear_count();
  return latest;
}

}  // namespace

v1::NodeSummary summarize(const Analysis& sample, const std::optional<v1::NodeSummary::Endpoint>& endpoint) {
  const v1::Report& report = sample.report;
  v1::NodeSummary summary;
  summary.set_format_version(kSummaryFormat);
  summary.set_estimate(report.estimate());
  summarize_cpus(report.cpu(), *summary.mutable_cpu());
  if (sample.facts.cpu.lost) summary.mutable_cpu()->set_lost_cpus(sample.facts.cpu.lost->size());
  *summary.mutable_admission() = record_admission(sample.facts.capacity);
  summarize_memory(report.memory(), *summary.mutable_memory());
  summarize_storage(report.storage(), sample.facts.capacity, *summary.mutable_storage());
  summarize_requests(sample.node, summary);
  summarize_forecasts(sample.facts, summary);
  summarize_vm_disks(sample.node, summary);
  mark_counted_pods(sample, summary);
  summarize_incidents(report, summary);
  if (endpoint) *summary.mutable_endpoint() = *endpoint;
  summary.set_finding_count(report.findings_size());
  for (const v1::Finding* leading : leading_findings(report, kMostSummaryFindings)) {
    const v1::Finding& each = *leading;
    v1::NodeSummary::FindingRef& reference = *summary.add_findings();
    reference.set_id(each.id());
    reference.set_severity(each.severity());
    if (each.has_pod()) reference.set_pod(each.pod());
    if (each.id() == "OomKilled") *reference.mutable_oom_kill() = latest_kill(report, each.pod());
  }
  for (const v1::Source& each : report.sources()) {
    if (each.state() == v1::Source::FAILED) summary.add_failed_sources(each.name());
  }
  fit_to_limit(summary);
  return summary;
}

bool differs_much(const v1::NodeSummary& published, const v1::NodeSummary& now, Instant time) {
  if (steady_part(published) != steady_part(now)) return true;
  for (int i = 0; i < now.forecasts_size(); ++i) {
    if (instant_moved(published.forecasts(i).pressure_at(), now.forecasts(i).pressure_at(), time) ||
        instant_moved(published.forecasts(i).eviction_at(), now.forecasts(i).eviction_at(), time)) {
      return true;
    }
  }
  return memory_moved(published.memory().corrected_allocatable_bytes(), now.memory().corrected_allocatable_bytes()) ||
         bytes_moved(published.storage().writable_bytes(), now.storage().writable_bytes()) ||
         bytes_moved(published.storage().promised_bytes(), now.storage().promised_bytes()) ||
         bytes_moved(published.storage().layer_writable_bytes(), now.storage().layer_writable_bytes()) ||
         bytes_moved(published.storage().layer_promised_bytes(), now.storage().layer_promised_bytes());
}

}  // namespace headroom

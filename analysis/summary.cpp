#include "analysis/summary.h"

#include <algorithm>
#include <cmath>

#include "analysis/storage/usage.h"
#include "base/units.h"
#include "model/names.h"
#include "model/pod.h"
#include "model/snapshot.h"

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
  if (cpu.has_lost_cpus()) out.set_lost_cpus(CpuSet::of(cpu.lost_cpus()).size());
  out.set_full_pcpus_only(cpu.full_pcpus_only());
  out.set_cpus_per_core(cpu.cpus_per_core());
  out.set_topology_policy(cpu.topology_policy());
  out.set_topology_scope(cpu.topology_scope());
  for (const v1::CpuReport::Numa& numa : cpu.numa()) {
    if (!numa.has_free_cpus()) continue;
    v1::NodeSummary::Numa& each = *out.add_numa();
    each.set_id(numa.id());
    each.set_cpus(numa.cpus());
    each.set_free_cpus(numa.free_cpus());
    each.set_reserved_siblings(numa.reserved_siblings());
  }
}

void summarize_storage(const v1::StorageReport& storage, v1::NodeSummary::Storage& out) {
  if (storage.has_allocatable_bytes()) out.set_allocatable_bytes(storage.allocatable_bytes());
  if (storage.has_writable_bytes()) out.set_writable_bytes(storage.writable_bytes());
  if (storage.has_corrected_allocatable_bytes())
    out.set_corrected_allocatable_bytes(storage.corrected_allocatable_bytes());
  for (const v1::StorageReport::Device& device : storage.devices()) {
    if (device.roles(0) == "nodefs" && device.has_promised_bytes()) out.set_promised_bytes(device.promised_bytes());
  }
}

void summarize_forecasts(const v1::Report& report, v1::NodeSummary& summary) {
  const auto instant = [&](const v1::Forecast& forecast) {
    constexpr double kFarthestSeconds = 1e9;
    const double at = to_seconds(report.time()) + std::min(forecast.seconds_to_threshold(), kFarthestSeconds);
    return to_timestamp(std::floor(at / 60) * 60);
  };
  for (const v1::Signal& signal : report.signals()) {
    if (!signal.pressure().alert()) continue;
    v1::NodeSummary::Forecast& forecast = *summary.add_forecasts();
    forecast.set_signal(signal.name());
    if (signal.pressure().has_seconds_to_threshold()) *forecast.mutable_pressure_at() = instant(signal.pressure());
    if (signal.eviction().has_seconds_to_threshold()) *forecast.mutable_eviction_at() = instant(signal.eviction());
    if (!signal.drivers().empty()) forecast.set_culprit(signal.drivers(0));
    if (!signal.eviction_order().empty()) forecast.set_first_victim(signal.eviction_order(0));
  }
}

void summarize_vm_disks(const NodeState& node, v1::NodeSummary& summary) {
  auto& disks = *summary.mutable_vm_disks();
  for (const PodState& pod : node.pods) {
    if (!is_vm_launcher(*pod.pod) || pod.usage == nullptr || pod.usage->incomplete()) continue;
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

bool bytes_moved(std::int64_t before, std::int64_t now) {
  return std::abs(before - now) > std::max(std::min(before, now) / 10, 256 * kMiB);
}

// An instant that has passed stays as it is while the line stays crossed.
bool instant_moved(const google::protobuf::Timestamp& before, const google::protobuf::Timestamp& now,
                   double now_seconds) {
  const double earlier = std::max(to_seconds(before) - now_seconds, 0.0);
  const double later = std::max(to_seconds(now) - now_seconds, 0.0);
  return std::abs(earlier - later) > std::max(120.0, std::min(earlier, later) / 2);
}

// The summary without what drifts.
std::string steady_part(v1::NodeSummary summary) {
  v1::NodeSummary::Storage storage;
  storage.set_allocatable_bytes(summary.storage().allocatable_bytes());
  if (summary.storage().has_writable_bytes()) storage.set_writable_bytes(0);
  *summary.mutable_storage() = storage;
  summary.clear_vm_disks();
  for (v1::NodeSummary::Forecast& forecast : *summary.mutable_forecasts()) {
    forecast.clear_pressure_at();
    forecast.clear_eviction_at();
  }
  return summary.SerializeAsString();
}

}  // namespace

v1::NodeSummary summarize(const NodeState& node, const v1::Report& report) {
  v1::NodeSummary summary;
  summary.set_format_version(kSummaryFormat);
  summary.set_estimate(report.estimate());
  summarize_cpus(report.cpu(), *summary.mutable_cpu());
  summarize_storage(report.storage(), *summary.mutable_storage());
  summarize_forecasts(report, summary);
  summarize_vm_disks(node, summary);
  summary.set_finding_count(report.findings_size());
  for (const v1::Finding& each : report.findings()) {
    if (summary.findings_size() == kMostSummaryFindings) break;
    v1::NodeSummary::FindingRef& reference = *summary.add_findings();
    reference.set_id(each.id());
    reference.set_severity(each.severity());
    if (each.has_pod()) reference.set_pod(each.pod());
  }
  for (const v1::Source& each : report.sources()) {
    if (each.state() == v1::Source::FAILED) summary.add_failed_sources(each.name());
  }
  return summary;
}

bool differs_much(const v1::NodeSummary& published, const v1::NodeSummary& now, double now_seconds) {
  if (steady_part(published) != steady_part(now)) return true;
  for (int i = 0; i < now.forecasts_size(); ++i) {
    if (instant_moved(published.forecasts(i).pressure_at(), now.forecasts(i).pressure_at(), now_seconds) ||
        instant_moved(published.forecasts(i).eviction_at(), now.forecasts(i).eviction_at(), now_seconds)) {
      return true;
    }
  }
  return bytes_moved(published.storage().writable_bytes(), now.storage().writable_bytes()) ||
         bytes_moved(published.storage().promised_bytes(), now.storage().promised_bytes());
}

}  // namespace headroom

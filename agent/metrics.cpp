#include "agent/metrics.h"

#include <algorithm>
#include <map>

#include "analysis/findings/catalogue.h"
#include "analysis/report.h"
#include "base/serve/exposition.h"
#include "base/text.h"
#include "model/cpu_set.h"
#include "model/snapshot.h"

namespace headroom {
namespace {

Labels with_pod(Labels labels, const std::string& pod) {
  if (pod.empty()) return labels;
  labels.push_back({"namespace", std::string(split_once(pod, '/').first)});
  labels.push_back({"pod", std::string(split_once(pod, '/').second)});
  return labels;
}

double cpu_count(const std::string& list) {
  const auto cpus = CpuSet::parse(list);
  return cpus ? cpus->size() : std::nan("");
}

double in_cores(std::int64_t millis) { return static_cast<double>(millis) / 1000; }

void add_cpu_metrics(const v1::Report& report, Exposition& out) {
  const v1::CpuReport& cpu = report.cpu();
  out.add_if(report.has_topology(), "topology_cpus", "Online CPUs.", report.topology().cpus());
  out.add_if(report.has_topology(), "topology_cores", "Online physical cores.", report.topology().cores());
  out.add_if(cpu.has_reserved_cpus(), "reserved_cpus", "CPUs that the kubelet reserves.",
             cpu_count(cpu.reserved_cpus()));
  out.add_if(cpu.has_allocatable_millis(), "cpu_allocatable_cores", "Allocatable CPU, as advertised.",
             in_cores(cpu.allocatable_millis()));
  out.add_if(cpu.has_requested_millis(), "cpu_requested_cores", "CPU requests, as the scheduler counts them.",
             in_cores(cpu.requested_millis()));
  out.add_if(cpu.has_phantom_millis(), "cpu_phantom_cores", "Requests of pods that are confined to reserved CPUs.",
             in_cores(cpu.phantom_millis()));
  out.add_if(cpu.has_corrected_allocatable_millis(), "cpu_corrected_allocatable_cores",
             "What allocatable CPU should read.", in_cores(cpu.corrected_allocatable_millis()));
  const char* exclusive = "CPUs that Guaranteed pods can still get: now, or corrected for phantom requests.";
  out.add_if(cpu.has_exclusive_cpus_now(), "exclusive_cpus", exclusive, cpu.exclusive_cpus_now(), {{"view", "now"}});
  out.add_if(cpu.has_exclusive_cpus_corrected(), "exclusive_cpus", exclusive, cpu.exclusive_cpus_corrected(),
             {{"view", "corrected"}});
  out.add_if(cpu.has_largest_container_cpus(), "largest_container_cpus",
             "The largest exclusive container that would be admitted.", cpu.largest_container_cpus());
  out.add_if(cpu.has_lost_cpus(), "lost_cpus", "CPUs that misaccounting keeps from Guaranteed pods.",
             cpu_count(cpu.lost_cpus()));
  out.add_if(cpu.has_host_millis(), "cpu_host_cores", "CPU that is used outside the pods.",
             in_cores(cpu.host_millis()));
  out.add_if(cpu.has_reserved_millis(), "cpu_reserved_cores", "CPU that the kubelet reserves for the host.",
             in_cores(cpu.reserved_millis()));
}

void add_numa_metrics(const v1::Report& report, Exposition& out) {
  const v1::CpuReport& cpu = report.cpu();
  out.add_if(cpu.has_exclusive_cpus_now(), "held_back_cpus",
             "Free CPUs that shared requests keep from Guaranteed pods.", cpu.held_back().cpus());
  for (const v1::CpuReport::Numa& numa : cpu.numa()) {
    const Labels labels{{"numa", std::to_string(numa.id())}};
    out.add_if(numa.has_free_cpus(), "numa_free_cpus", "CPUs that are neither reserved nor assigned.", numa.free_cpus(),
               labels);
    const auto own = CpuSet::parse(join({numa.cores().begin(), numa.cores().end()}, ","));
    if (const auto lost = CpuSet::parse(cpu.lost_cpus()); cpu.has_lost_cpus() && own && lost)
      out.add("numa_lost_cpus", "Those of the lost CPUs that lie there.", own->count_in(*lost), labels);
  }
  for (const v1::NumaResources& numa : report.numa()) {
    for (const v1::NumaResources::Resource& each : numa.resources()) {
      const Labels labels{{"numa", std::to_string(numa.id())}, {"resource", each.name()}};
      out.add("numa_allocatable", "Memory, huge pages or devices that a NUMA node has to give.", each.allocatable(),
              labels);
      out.add("numa_free", "What is left of them.", each.free(), labels);
    }
  }
}

void add_memory_metrics(const v1::Report& report, Exposition& out) {
  const v1::MemoryReport& memory = report.memory();
  out.add_if(memory.has_allocatable_bytes(), "memory_allocatable_bytes", "Allocatable memory.",
             memory.allocatable_bytes());
  out.add_if(memory.has_requested_bytes(), "memory_requested_bytes", "Memory requests, as the scheduler counts them.",
             memory.requested_bytes());
  out.add_if(memory.has_corrected_allocatable_bytes(), "memory_corrected_allocatable_bytes",
             "What pods can hold before the kubelet evicts or the kernel kills.", memory.corrected_allocatable_bytes());
  out.add_if(memory.has_host_bytes(), "memory_host_bytes", "Memory that is used outside the pods.",
             memory.host_bytes());
  out.add_if(memory.has_reserved_bytes(), "memory_reserved_bytes", "Memory that the kubelet reserves for the host.",
             memory.reserved_bytes());
  std::map<std::string, Instant> last_kills;
  for (const v1::OomKill& kill : report.oom_kills()) last_kills[kill.cause()] = to_instant(kill.last());
  for (const auto& [cause, time] : last_kills) {
    out.add("last_oom_kill_timestamp_seconds", "When the kernel last killed a pod's process, by whose limit was met.",
            unix_seconds(time), {{"cause", cause}});
  }
}

void add_storage_metrics(const v1::StorageReport& storage, Exposition& out) {
  out.add_if(storage.has_allocatable_bytes(), "storage_allocatable_bytes",
             "Allocatable ephemeral storage, as advertised.", storage.allocatable_bytes());
  out.add_if(storage.has_writable_bytes(), "storage_writable_bytes", "What nodefs can take before its first threshold.",
             storage.writable_bytes());
  out.add_if(storage.has_corrected_allocatable_bytes(), "storage_corrected_allocatable_bytes",
             "What pods hold plus what is writable.", storage.corrected_allocatable_bytes());
  for (const v1::StorageReport::Device& device : storage.devices()) {
    const auto add_part = [&](const char* part, bool known, const v1::StorageReport::Amount& amount) {
      out.add_if(known, "device_used_bytes", "A filesystem's used space, by who holds it.", amount.bytes(),
                 {{"device", device.device()}, {"part", part}});
    };
    add_part("pods", device.has_pods(), device.pods());
    add_part("dead_containers", device.has_dead_containers(), device.dead_containers());
    add_part("images", device.has_images(), device.images());
    add_part("unattributed", device.has_unattributed(), device.unattributed());
    out.add_if(device.has_reclaimable_image_bytes(), "device_reclaimable_image_bytes",
               "What image collection could free.", device.reclaimable_image_bytes(), {{"device", device.device()}});
    out.add_if(device.has_promised_bytes(), "device_promised_bytes",
               "What pods' qcow2 and sparse files can still grow by.", device.promised_bytes(),
               {{"device", device.device()}});
  }
  for (int i = 0; i < std::min(storage.pods_size(), kMostPodSeries); ++i) {
    const v1::StorageReport::Pod& pod = storage.pods(i);
    const char* help = "Disk usage of the largest pods: actual, or as the kubelet counts it.";
    out.add("pod_storage_bytes", help, pod.actual_bytes(), with_pod({{"view", "actual"}}, pod.pod()));
    out.add("pod_storage_bytes", help, pod.counted_bytes(), with_pod({{"view", "counted"}}, pod.pod()));
  }
}

void add_signal_metrics(const v1::Signal& signal, Exposition& out) {
  const Labels labels{{"signal", signal.name()}};
  out.add("signal_available", "What is left of an eviction signal, in its own unit.", signal.available(), labels);
  out.add("signal_capacity", "An eviction signal's capacity.", signal.capacity(), labels);
  out.add_if(signal.has_threshold(), "signal_threshold", "An eviction signal's hard threshold.", signal.threshold(),
             labels);
  out.add_if(signal.has_soft_threshold(), "signal_soft_threshold", "An eviction signal's soft threshold.",
             signal.soft_threshold(), labels);
  out.add_if(signal.has_met(), "signal_met", "1 while a threshold is met.", signal.met(), labels);
  out.add_if(signal.has_pressure(), "signal_alert", "1 while a threshold is met, or will be within the horizon.",
             signal.pressure().alert(), labels);
  out.add_if(signal.has_pressure() || signal.has_exhaustion(), "signal_steady",
             "1 while it alerts and its fill is straight enough to be paged on.", signal.steady(), labels);
  out.add_if(signal.pressure().has_seconds_to_threshold(), "signal_pressure_seconds",
             "Forecast time until the pressure condition.", signal.pressure().seconds_to_threshold(), labels);
  out.add_if(signal.has_real_available(), "signal_real_available", "What is left of memory without huge pages.",
             signal.real_available(), labels);
  out.add_if(signal.exhaustion().has_seconds_to_threshold(), "signal_exhaustion_seconds",
             "Forecast time until it runs out unseen by the kubelet.", signal.exhaustion().seconds_to_threshold(),
             labels);
  out.add_if(signal.eviction().has_seconds_to_threshold(), "signal_eviction_seconds",
             "Forecast time until the kubelet evicts.", signal.eviction().seconds_to_threshold(), labels);
}

void add_finding_metrics(const v1::Report& report, Exposition& out) {
  const auto severity_label = [](v1::Finding::Severity severity) {
    return lower(v1::Finding::Severity_Name(severity));
  };
  for (const FindingKind& kind : finding_kinds()) {
    const std::string_view id = kind.id;
    for (const v1::Finding::Severity severity : {v1::Finding::INFO, v1::Finding::WARNING, v1::Finding::CRITICAL}) {
      const auto count = std::ranges::count_if(
          report.findings(), [&](const auto& each) { return each.id() == id && each.severity() == severity; });
      out.add("findings", "Findings by id and severity.", count,
              {{"id", std::string(id)}, {"severity", severity_label(severity)}});
    }
  }
  for (const v1::Finding* each : leading_findings(report, kMostFindingSeries)) {
    out.add("finding", "1 for each of the worst findings.", 1,
            with_pod({{"id", each->id()}, {"severity", severity_label(each->severity())}}, each->pod()));
  }
}

}  // namespace

std::string render_metrics(const v1::Report& report, const AgentCounts& counts) {
  Exposition out;
  out.add("build_info", "The agent's version.", 1, {{"version", HEADROOM_VERSION}});
  out.add("grpc_watchers", "Open WatchReports streams.", counts.watchers);
  out.add("api_writes_total", "Writes to the API server.", counts.writes_ok, {{"result", "ok"}});
  out.add("api_writes_total", "Writes to the API server.", counts.writes_failed, {{"result", "error"}});
  if (!report.has_time()) return std::move(out).text();

  out.add("last_sample_timestamp_seconds", "When the node was last sampled.", unix_seconds(to_instant(report.time())));
  for (const v1::Source& source : report.sources()) {
    if (source.state() == v1::Source::ABSENT) continue;
    out.add("source_up", "1 if the source could be read.", source.state() == v1::Source::OK,
            {{"source", source.name()}});
    out.add("source_duration_seconds", "How long the source took to read.", source.duration_seconds(),
            {{"source", source.name()}});
  }
  add_cpu_metrics(report, out);
  add_numa_metrics(report, out);
  add_memory_metrics(report, out);
  add_storage_metrics(report.storage(), out);
  for (const v1::Signal& signal : report.signals()) add_signal_metrics(signal, out);
  if (!report.incidents().empty())
    out.add("last_incident_timestamp_seconds", "When pressure last began.",
            unix_seconds(to_instant(report.incidents().rbegin()->started())));
  add_finding_metrics(report, out);
  return std::move(out).text();
}

}  // namespace headroom

#include "summary/read_back.h"

#include "analysis/findings/catalogue.h"
#include "base/document/json.h"
#include "model/names.h"

namespace headroom {
namespace {

using FleetRow = v1::Fleet::Node;

// Whoever may write a Node's status wrote this.
bool is_plausible(const v1::NodeSummary& summary) {
  constexpr std::int64_t kMostBytes = std::int64_t{1} << 61;
  const auto is_count = [](std::int64_t count) { return count >= 0 && count <= CpuSet::kMaxCpus; };
  const auto is_size = [](std::int64_t bytes) { return bytes >= 0 && bytes <= kMostBytes; };
  const v1::NodeSummary::Storage& disk = summary.storage();
  return summary.format_version() == kSummaryFormat && is_count(summary.cpu().lost_cpus()) &&
         is_count(summary.cpu().cpus_per_core()) && is_count(summary.cpu().held_back_cpus()) &&
         is_count(summary.cpu().exclusive_cpus_now()) && is_size(summary.cpu().phantom_millis()) &&
         is_size(summary.memory().corrected_allocatable_bytes()) &&
         std::ranges::all_of(std::array{disk.allocatable_bytes(), disk.writable_bytes(),
                                        disk.corrected_allocatable_bytes(), disk.layer_writable_bytes(),
                                        disk.requests_written_bytes(), disk.layer_requests_written_bytes()},
                             is_size) &&
         disk.promised_bytes() >= 0 && disk.layer_promised_bytes() >= 0 &&
         std::ranges::all_of(summary.vm_disks(), [&](const auto& each) {
           return is_size(each.actual_bytes()) && is_size(each.promised_bytes());
         });
}

std::optional<Instant> heartbeat_of(const Node& node, std::string_view type) {
  const v1::Condition* condition = find_condition(node.object->status().conditions(), type);
  return condition == nullptr ? std::nullopt : parse_instant(condition->last_heartbeat_time());
}

// The heartbeat is by the node's clock. If that is ahead, only a living kubelet on the same clock can vouch for it.
bool is_fresh(const Node& node, Instant heartbeat, Instant now) {
  const auto kubelet = heartbeat_of(node, "Ready");
  if (std::max(now, kubelet.value_or(now)) - heartbeat > kStaleAfter) return false;
  return heartbeat - now <= kStaleAfter / 3 || (kubelet && heartbeat - *kubelet <= kStaleAfter &&
                                                condition_holds(node.object->status().conditions(), "Ready"));
}

// Why a part is missing from a fresh report: the first of these sources that failed.
Gap missing_for(const v1::NodeSummary& summary, std::initializer_list<Source> sources) {
  for (const Source source : sources) {
    if (std::ranges::count(summary.failed_sources(), kSourceNames[source]) > 0)
      return {source, "its agent could not read it", true};
  }
  if (!summary.has_admission()) return {Source::kAgent, "its report is of release 0.1: upgrade its agent", true};
  return {Source::kAgent, "its report does not hold all that is needed", true};
}

void read_disks(const v1::NodeSummary& summary, NodeCapacity& capacity) {
  const v1::NodeSummary::Storage& disk = summary.storage();
  const auto promised = [&](bool known, std::int64_t bytes) -> Known<std::int64_t> {
    if (known) return std::min(bytes, 1024 * kMostDiskBytes);
    return Gap{Source::kUsage, "its pods are not all measured",
               missing_for(summary, {Source::kUsage}).source == Source::kUsage};
  };
  capacity.disks.volumes = missing_for(summary, {Source::kFilesystems, Source::kKubelet, Source::kCri});
  if (disk.has_writable_bytes())
    capacity.disks.volumes =
        DiskRoom{"nodefs", disk.writable_bytes(), promised(disk.has_promised_bytes(), disk.promised_bytes())};
  capacity.disks.layers = capacity.disks.volumes;
  if (!disk.has_layer_writable_bytes()) return;
  capacity.disks.layers = DiskRoom{"imagefs", disk.layer_writable_bytes(),
                                   promised(disk.has_layer_promised_bytes(), disk.layer_promised_bytes())};
}

Known<PressureState> pressure_in(const v1::NodeSummary& summary) {
  const Gap gap = missing_for(summary, {Source::kKubelet, Source::kFilesystems, Source::kGauges});
  if (gap.source != Source::kAgent) return gap;
  if (const Gap runtime = missing_for(summary, {Source::kCri});
      runtime.source == Source::kCri && !summary.storage().has_writable_bytes())
    return runtime;
  PressureState state;
  for (const v1::NodeSummary::Forecast& each : summary.forecasts()) {
    const auto signal = kSignalNames.parse(each.signal());
    if (!signal) continue;
    if (each.met()) state.met.insert(pressure_of(*signal));
    if (std::ranges::count(state.forecast, pressure_of(*signal), pressure_of) == 0) state.forecast.push_back(*signal);
  }
  return state;
}

}  // namespace

FleetRow read_report(const Node& node, Instant now) {
  FleetRow row;
  row.set_name(node.name());
  if (node.allocatable.has(kCpu)) row.set_advertised_cpu_millis(node.allocatable[kCpu].millis());
  if (node.allocatable.has(kEphemeralStorage))
    row.set_advertised_storage_bytes(node.allocatable[kEphemeralStorage].value());
  const StringMap& annotations = node.object->metadata().annotations();
  const auto json = Json::parse(lookup(annotations, kReportAnnotation));
  if (!json || !json->decode(*row.mutable_report(), Json::UnknownKeys::kIgnore, 10'000) ||
      !is_plausible(row.report())) {
    row.clear_report();
    row.set_agent(has_key(annotations, kReportAnnotation) ? FleetRow::UNREADABLE : FleetRow::MISSING);
    return row;
  }
  const auto heartbeat = heartbeat_of(node, condition_kinds().front().type);
  if (heartbeat > Instant()) *row.mutable_heartbeat() = to_timestamp(*heartbeat);
  row.set_agent(heartbeat && is_fresh(node, *heartbeat, now) ? FleetRow::FRESH : FleetRow::STALE);
  for (const v1::NodeSummary::Forecast& forecast : row.report().forecasts()) {
    if (row.agent() != FleetRow::FRESH || !forecast.has_pressure_at()) continue;
    const double seconds = std::max((to_instant(forecast.pressure_at()) - std::max(now, *heartbeat)).count(), 0.0);
    row.set_seconds_to_pressure(row.has_seconds_to_pressure() ? std::min(row.seconds_to_pressure(), seconds) : seconds);
  }
  return row;
}

NodeCapacity published_capacity(const Node& node, const FleetRow& report, AdmissionReader& reader) {
  using enum Source;
  const v1::NodeSummary& summary = report.report();
  const bool fresh = report.agent() == FleetRow::FRESH;
  NodeCapacity capacity(fresh ? missing_for(summary, {kKubelet, kTopology, kPodList, kCheckpoint, kMemoryCheckpoint,
                                                      kDeviceCheckpoint, kPodResources})
                              : Gap{kAgent, "the Node has no fresh report"});
  capacity.minor = node.minor;
  capacity.openshift = is_openshift(*node.object);
  capacity.node = node;
  capacity.allocatable = node.allocatable;
  capacity.requested = ResourceList();
  if (!fresh) return capacity;
  reader.read(summary, capacity);
  // Which pods hold CPUs is then a guess.
  if (summary.estimate()) capacity.cpus = Gap{kPodList, "its agent could only estimate them", true};
  capacity.phantoms.cpu = Quantity::from_millis(summary.cpu().phantom_millis());
  for (const v1::NodeSummary::FindingRef& each : summary.findings()) {
    if (each.id() == "PhantomCpuRequest") capacity.phantoms.pods.push_back(each.pod());
  }
  if (summary.memory().has_corrected_allocatable_bytes())
    capacity.corrected_memory = summary.memory().corrected_allocatable_bytes();
  read_disks(summary, capacity);
  capacity.pressure = pressure_in(summary);
  if (std::ranges::count(summary.findings(), "KubeletDown", &v1::NodeSummary::FindingRef::id) > 0)
    capacity.pressure = Gap{kKubelet, "the kubelet is not running", true};
  return capacity;
}

}  // namespace headroom

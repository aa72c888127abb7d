#include "analysis/fleet.h"

#include <algorithm>
#include <limits>

#include "base/units.h"
#include "model/cpu_set.h"
#include "model/names.h"
#include "model/pod.h"
#include "model/resources.h"
#include "model/snapshot.h"

namespace headroom {
namespace {

using Row = v1::Fleet::Node;

// Whoever may write a Node's status wrote this.
bool is_plausible(const v1::NodeSummary& summary) {
  constexpr std::int64_t kMostBytes = std::int64_t{1} << 61;
  const auto is_count = [](std::int64_t count) { return count >= 0 && count <= CpuSet::kMaxCpus; };
  const auto is_size = [](std::int64_t bytes) { return bytes >= 0 && bytes <= kMostBytes; };
  std::int64_t cpus = 0;
  for (const v1::NodeSummary::Numa& numa : summary.cpu().numa()) {
    if (numa.reserved_siblings() < 0 || numa.free_cpus() < numa.reserved_siblings() || numa.cpus() < numa.free_cpus())
      return false;
    cpus += numa.cpus() + 1;
  }
  const v1::NodeSummary::Storage& storage = summary.storage();
  return summary.format_version() == kSummaryFormat && is_count(cpus / 2) && is_count(summary.cpu().lost_cpus()) &&
         is_count(summary.cpu().cpus_per_core()) && is_count(summary.cpu().exclusive_cpus_now()) &&
         is_size(storage.allocatable_bytes()) && is_size(storage.writable_bytes()) &&
         is_size(storage.corrected_allocatable_bytes()) && is_size(storage.promised_bytes()) &&
         std::ranges::all_of(summary.vm_disks(), [&](const auto& disk) {
           return is_size(disk.actual_bytes()) && is_size(disk.promised_bytes());
         });
}

// Smaller is worse. What is known to be wrong comes before what is not known, and that before what is well.
auto badness(const Row& row) {
  const bool fresh = row.agent() == Row::FRESH;
  const v1::Finding::Severity severity = fresh ? worst_severity(row.report()) : v1::Finding::SEVERITY_UNSPECIFIED;
  const int tier = severity == v1::Finding::CRITICAL                  ? 0
                   : severity == v1::Finding::WARNING                 ? 1
                   : row.agent() == Row::MISSING                      ? 3
                   : !fresh || !row.report().failed_sources().empty() ? 2
                                                                      : 4;
  return std::tuple(tier,
                    row.has_seconds_to_pressure() ? row.seconds_to_pressure() : std::numeric_limits<double>::max(),
                    fresh ? -row.report().cpu().lost_cpus() : 0, std::string_view(row.name()));
}

void add_to_totals(const Row& row, v1::Fleet::Totals& totals) {
  totals.set_nodes(totals.nodes() + 1);
  if (row.agent() == Row::MISSING) return totals.set_missing_agents(totals.missing_agents() + 1);
  if (row.agent() != Row::FRESH) return totals.set_stale_agents(totals.stale_agents() + 1);
  const v1::NodeSummary& summary = row.report();
  totals.set_nodes_with_findings(totals.nodes_with_findings() + (summary.findings().empty() ? 0 : 1));
  totals.set_lost_cpus(totals.lost_cpus() + summary.cpu().lost_cpus());
  totals.set_lost_cores(totals.lost_cores() +
                        static_cast<double>(summary.cpu().lost_cpus()) / std::max(summary.cpu().cpus_per_core(), 1));
  if (!summary.storage().has_corrected_allocatable_bytes()) return;
  const std::int64_t excess = summary.storage().allocatable_bytes() - summary.storage().corrected_allocatable_bytes();
  totals.set_overstated_storage_bytes((Quantity::from_value(totals.overstated_storage_bytes()) +
                                       Quantity::from_value(std::max<std::int64_t>(excess, 0)))
                                          .value());
}

}  // namespace

v1::Finding::Severity worst_severity(const v1::NodeSummary& summary) {
  v1::Finding::Severity worst = v1::Finding::SEVERITY_UNSPECIFIED;
  for (const v1::NodeSummary::FindingRef& each : summary.findings()) worst = std::max(worst, each.severity());
  return worst;
}

Row describe_fleet_node(const v1::Node& node, std::optional<v1::NodeSummary> summary, double now_seconds) {
  Row row;
  row.set_name(node.metadata().name());
  const ResourceList allocatable(node.status().allocatable());
  if (allocatable.has(kCpu)) row.set_advertised_cpu_millis(allocatable[kCpu].millis());
  if (allocatable.has(kEphemeralStorage)) row.set_advertised_storage_bytes(allocatable[kEphemeralStorage].value());
  if (!summary || !is_plausible(*summary)) {
    row.set_agent(has_key(node.metadata().annotations(), kReportAnnotation) ? Row::UNREADABLE : Row::MISSING);
    return row;
  }
  *row.mutable_report() = *std::move(summary);
  const v1::Condition* condition = find_condition(node.status().conditions(), kCpuCondition);
  const auto heartbeat = condition == nullptr ? std::nullopt : parse_instant(condition->last_heartbeat_time());
  if (heartbeat > 0) *row.mutable_heartbeat() = to_timestamp(*heartbeat);
  row.set_agent(heartbeat && now_seconds - *heartbeat <= kStaleSeconds ? Row::FRESH : Row::STALE);
  for (const v1::NodeSummary::Forecast& forecast : row.report().forecasts()) {
    if (row.agent() != Row::FRESH || !forecast.has_pressure_at()) continue;
    const double seconds = std::max(to_seconds(forecast.pressure_at()) - now_seconds, 0.0);
    row.set_seconds_to_pressure(row.has_seconds_to_pressure() ? std::min(row.seconds_to_pressure(), seconds) : seconds);
  }
  return row;
}

v1::Fleet total_fleet(std::vector<Row> nodes) {
  std::ranges::sort(nodes, {}, badness);
  v1::Fleet fleet;
  v1::Fleet::Totals& totals = *fleet.mutable_totals();
  for (Row& row : nodes) {
    add_to_totals(row, totals);
    *fleet.add_nodes() = std::move(row);
  }
  return fleet;
}

}  // namespace headroom

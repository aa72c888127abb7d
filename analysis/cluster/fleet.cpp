#include "analysis/cluster/fleet.h"

#include <algorithm>
#include <limits>

#include "model/quantity.h"

namespace headroom {
namespace {

using Row = v1::Fleet::Node;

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

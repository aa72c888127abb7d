#include <fmt/format.h>

#include <map>

#include "analysis/cluster/fleet.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/render.h"
#include "model/snapshot.h"

namespace headroom {
namespace {

using FleetNode = v1::Fleet::Node;

Span findings_cell(const FleetNode& node) {
  if (node.agent() == FleetNode::MISSING) return {"no agent", Ink::kDim};
  if (node.agent() == FleetNode::UNREADABLE) return {"the report cannot be read", Ink::kYellow};
  if (node.agent() == FleetNode::STALE) {
    return {node.has_heartbeat() ? "STALE since " + format_instant(to_instant(node.heartbeat())) : "STALE",
            Ink::kYellow};
  }
  const v1::NodeSummary& report = node.report();
  std::vector<std::string> ids;
  std::map<std::string, int> counts;
  for (const v1::NodeSummary::FindingRef& each : report.findings()) {
    if (counts[each.id()]++ == 0) ids.push_back(each.id());
  }
  for (std::string& id : ids) id += counts[id] > 1 ? fmt::format(" ×{}", counts[id]) : "";
  if (report.finding_count() > report.findings_size())
    ids.push_back(fmt::format("{} more", report.finding_count() - report.findings_size()));
  if (!report.failed_sources().empty())
    ids.push_back("cannot read " + join({report.failed_sources().begin(), report.failed_sources().end()}));
  return {join(ids), report.findings().empty() ? Ink::kYellow : severity_ink(worst_severity(report))};
}

Row fleet_row(const FleetNode& node) {
  const v1::NodeSummary& report =
      node.agent() == FleetNode::FRESH ? node.report() : v1::NodeSummary::default_instance();
  const v1::NodeSummary::Cpu& cpu = report.cpu();
  return {
      node.name(),
      or_unknown(node.has_advertised_cpu_millis(), format_millis(node.advertised_cpu_millis())),
      or_unknown(cpu.has_corrected_allocatable_millis(), format_millis(cpu.corrected_allocatable_millis())),
      or_unknown(cpu.has_exclusive_cpus_now(),
                 cpu.policy() == "static" ? std::to_string(cpu.exclusive_cpus_now()) : "-"),
      {or_unknown(cpu.has_lost_cpus(), std::to_string(cpu.lost_cpus())), cpu.lost_cpus() > 0 ? Ink::kRed : Ink::kPlain},
      or_unknown(node.has_advertised_storage_bytes(), format_bytes(node.advertised_storage_bytes())),
      or_unknown(report.storage().has_corrected_allocatable_bytes(),
                 format_bytes(report.storage().corrected_allocatable_bytes())),
      node.has_seconds_to_pressure() ? Span(describe_time_left(node.seconds_to_pressure(), {}, {}), Ink::kRed)
                                     : Span(or_unknown(report.storage().has_writable_bytes(), "-")),
      findings_cell(node)};
}

}  // namespace

void render_fleet(const v1::Fleet& fleet, Page& page) {
  if (fleet.has_unknown()) return page.paragraph({"UNKNOWN  ", Ink::kYellow}, fleet.unknown());
  std::vector<Row> rows{{"NODE", "CPU", "REAL", "EXCLUSIVE", "LOST", "DISK", "REAL", "PRESSURE", "FINDINGS"}};
  for (const FleetNode& node : fleet.nodes()) rows.push_back(fleet_row(node));
  page.table("<>>>>>><<", rows, 0);
  const v1::Fleet::Totals& totals = fleet.totals();
  page.heading({{fmt::format("{}: {} with findings, {} stale, {} without an agent.", count_of(totals.nodes(), "node"),
                             totals.nodes_with_findings(), totals.stale_agents(), totals.missing_agents()),
                 Ink::kBold}});
  if (totals.stale_agents() + totals.missing_agents() == totals.nodes()) return;
  page.line({fmt::format("Lost: {} ({:g} {}). Disk advertised but not there: {}.", count_of(totals.lost_cpus(), "CPU"),
                         totals.lost_cores(), totals.lost_cores() == 1 ? "core" : "cores",
                         format_bytes(totals.overstated_storage_bytes()))});
}

}  // namespace headroom

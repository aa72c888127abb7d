#include <fmt/format.h>

#include <map>

#include "base/text.h"
#include "base/units.h"
#include "cli/remote_agent.h"
#include "cli/render.h"
#include "cluster/fleet.h"
#include "model/snapshot.h"

namespace headroom {
namespace {

using FleetNode = v1::Fleet::Node;

Span findings_cell(const FleetNode& node) {
  if (node.agent() == FleetNode::MISSING && node.report().findings().empty()) return {"no agent", Ink::kDim};
  if (node.agent() == FleetNode::UNREADABLE) return {"the report cannot be read", Ink::kYellow};
  if (node.agent() == FleetNode::STALE && !node.has_agent_evicted()) {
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
  if (node.has_agent_evicted())
    return {"the agent was evicted; it last saw " + (ids.empty() ? "no finding" : join(ids)), Ink::kRed};
  return {join(ids), report.findings().empty() ? Ink::kYellow : severity_ink(worst_severity(report))};
}

Span pressure_cell(const FleetNode& node, const v1::NodeSummary& report) {
  const auto& forecasts = report.forecasts();
  const auto first = std::ranges::min_element(forecasts, {}, [](const v1::NodeSummary::Forecast& each) {
    return std::tuple(!each.met(), !each.has_pressure_at(), each.pressure_at().seconds());
  });
  if (first == forecasts.end()) return or_unknown(report.storage().has_writable_bytes(), "-");
  // Published instants are whole minutes, so one that has passed does not say that the threshold is met.
  const std::string when = first->met() ? "now"
                           : node.seconds_to_pressure() < 60
                               ? "soon"
                               : "in " + format_duration(Seconds(node.seconds_to_pressure()));
  return {replace_all(replace_all(first->signal(), ".available", ""), "Free", "") + " " + when, Ink::kRed};
}

const v1::ResourceAccount& account_in(const FleetNode& node, std::string_view resource) {
  const auto found = std::ranges::find(node.resources(), resource, &v1::ResourceAccount::name);
  return found == node.resources().end() ? v1::ResourceAccount::default_instance() : *found;
}

// As a share of the capacity, for CPU and for memory.
std::string used_cell(const FleetNode& node) {
  std::vector<std::string> shares;
  for (const std::string_view resource : {kCpu, kMemory}) {
    const v1::ResourceAccount& account = account_in(node, resource);
    if (!account.has_used() || account.capacity() <= 0) return "?";
    shares.push_back(
        fmt::format("{:.0f}%", 100 * static_cast<double>(account.used()) / static_cast<double>(account.capacity())));
  }
  return join(shares, " ");
}

Row fleet_row(const FleetNode& node) {
  const v1::NodeSummary& report = has_figures(node) ? node.report() : v1::NodeSummary::default_instance();
  const v1::NodeSummary::Cpu& cpu = report.cpu();
  const v1::ResourceAccount& cpus = account_in(node, kCpu);
  const v1::ResourceAccount& memory = account_in(node, kMemory);
  const std::int64_t real_memory = report.memory().has_corrected_allocatable_bytes()
                                       ? report.memory().corrected_allocatable_bytes()
                                       : memory.allocatable();
  return {
      node.name(),
      or_unknown(node.has_advertised_cpu_millis(), format_millis(node.advertised_cpu_millis())),
      or_unknown(cpus.has_left(), format_millis(cpus.left())),
      or_unknown(cpu.has_exclusive_cpus_now(),
                 cpu.policy() == "static" ? std::to_string(cpu.exclusive_cpus_now()) : "-"),
      {or_unknown(cpu.has_lost_cpus(), std::to_string(cpu.lost_cpus())), cpu.lost_cpus() > 0 ? Ink::kRed : Ink::kPlain},
      or_unknown(real_memory > 0, format_bytes(real_memory)),
      or_unknown(memory.has_requested(), format_bytes(real_memory - memory.requested())),
      used_cell(node),
      or_unknown(report.storage().has_writable_bytes(), format_bytes(report.storage().writable_bytes())),
      pressure_cell(node, report),
      findings_cell(node)};
}

// A column that says nothing of any node is left out.
void render_known_columns(std::string alignment, std::vector<Row> rows, std::size_t indent, Page& page) {
  for (std::size_t column = alignment.size() - 1; column-- > 1;) {
    if (std::any_of(rows.begin() + 1, rows.end(),
                    [&](const Row& row) { return row[column].text != "?" && row[column].text != "-"; }))
      continue;
    alignment.erase(column, 1);
    for (Row& row : rows) row.erase(row.begin() + static_cast<std::ptrdiff_t>(column));
  }
  page.table(alignment, rows, indent);
}

void render_finding_groups(const v1::Fleet& fleet, bool all, Page& page) {
  constexpr int kMostListed = 10;
  const int listed = all ? fleet.findings_size() : std::min(fleet.findings_size(), kMostListed);
  for (int index = 0; index < listed; ++index) {
    const v1::Fleet::FindingGroup& group = fleet.findings(index);
    page.line({});
    page.paragraph({v1::Finding::Severity_Name(group.severity()) + " ", severity_ink(group.severity())},
                   {fmt::format("{}{} on {}", group.id(), group.has_workload() ? " " + group.workload() : "",
                                count_of(group.nodes_size(), "node")),
                    Ink::kBold});
    page.paragraph("  ", join_some({group.nodes().begin(), group.nodes().end()}, 5));
    render_fixes({}, fmt::format("{} See `headroom report {}`.", group.fix(), shell_word(group.nodes(0))), page);
  }
  if (listed < fleet.findings_size())
    page.heading(
        {{fmt::format("{}; --all lists them.", count_of(fleet.findings_size() - listed, "more finding")), Ink::kDim}});
}

v1::Finding::Severity worst_severity(const v1::Fleet& fleet) {
  if (std::ranges::any_of(fleet.nodes(), &FleetNode::has_agent_evicted)) return v1::Finding::CRITICAL;
  return fleet.findings().empty() ? v1::Finding::SEVERITY_UNSPECIFIED : fleet.findings(0).severity();
}

std::string cpus_and_cores(int cpus, double cores) {
  return fmt::format("{} ({:g} {})", count_of(cpus, "CPU"), cores, cores == 1 ? "core" : "cores");
}

void render_losses(const v1::Fleet::Totals& totals, Page& page) {
  page.line({});
  if (totals.overstated_storage_bytes() > 0)
    page.line({fmt::format("Disk advertised but not there: {}.", format_bytes(totals.overstated_storage_bytes()))});
  page.line({{fmt::format("Lost: {}.", cpus_and_cores(totals.lost_cpus(), totals.lost_cores())), Ink::kBold}});
  for (const v1::Fleet::Loss& loss : totals.losses()) {
    page.paragraph(fmt::format("  {} on {}: ", cpus_and_cores(loss.lost_cpus(), loss.lost_cores()),
                               count_of(loss.nodes(), "node")),
                   loss.workloads().empty() ? "no pod is named; see `headroom report NODE`"
                                            : join({loss.workloads().begin(), loss.workloads().end()}));
  }
}

void render_pools(const v1::Fleet::Totals& totals, Page& page) {
  std::vector<Row> rows{
      {"pool", "nodes", "CPU", "whole cores", "lost", "held back", "memory", "huge pages and devices"}};
  for (const v1::Fleet::Pool& pool : totals.pools()) {
    ResourceList free;
    const bool counted = free.read("", pool.free()) && pool.counted_nodes() > 0;
    std::vector<std::string> others;
    for (const auto& [resource, amount] : free) {
      if (is_hugepages(resource)) others.push_back(format_bytes(amount.value()) + " " + resource);
      if (is_extended(resource)) others.push_back(fmt::format("{} {}", amount.value(), resource));
    }
    if (!counted && !pool.has_free_cores()) continue;
    const auto cores = [](bool known, double count) { return or_unknown(known, fmt::format("{:g}", count)); };
    rows.push_back({pool.name().empty() ? "-" : pool.name(),
                    pool.counted_nodes() == pool.nodes() ? std::to_string(pool.nodes())
                                                         : fmt::format("{} of {}", pool.counted_nodes(), pool.nodes()),
                    or_unknown(counted, format_millis(free[kCpu].millis())),
                    cores(pool.has_free_cores(), pool.free_cores()), cores(pool.has_lost_cores(), pool.lost_cores()),
                    cores(pool.has_held_back_cores(), pool.held_back_cores()),
                    or_unknown(counted, format_bytes(free[kMemory].value())), join(others)});
  }
  if (rows.size() == 1) return;
  page.heading({{"Free by pool", Ink::kBold}});
  render_known_columns("<>>>>>><", std::move(rows), 2, page);
}

}  // namespace

// Without an agent, a node is known well enough only if its kubelet's own figures were read.
Verdict verdict_of(const v1::Fleet& fleet) {
  const auto is_doubtful = [](const FleetNode& node) {
    return !has_figures(node) || !node.report().failed_sources().empty() ||
           (node.agent() == FleetNode::MISSING && !node.report().storage().has_writable_bytes());
  };
  return conclude({.refused = worst_severity(fleet) >= v1::Finding::WARNING,
                   .doubted = fleet.has_unknown() || std::ranges::any_of(fleet.nodes(), is_doubtful)});
}

std::string verdict_name(const v1::Fleet& fleet) {
  const Verdict verdict = verdict_of(fleet);
  return verdict == Verdict::kFits      ? "OK"
         : verdict == Verdict::kUnknown ? "UNKNOWN"
                                        : v1::Finding::Severity_Name(worst_severity(fleet));
}

void render_fleet(const v1::Fleet& fleet, bool all, Page& page) {
  constexpr int kMostListedWhole = 50;
  constexpr std::size_t kMostRows = 20;
  if (fleet.has_unknown()) return page.paragraph(status_label(verdict_name(fleet)), fleet.unknown());
  const v1::Fleet::Totals& totals = fleet.totals();
  page.paragraph(status_label(verdict_name(fleet)),
                 {fmt::format("{}: {} with findings, {} stale, {} without an agent.", count_of(totals.nodes(), "node"),
                              totals.nodes_with_findings(), totals.stale_agents(), totals.missing_agents()),
                  Ink::kBold});
  render_finding_groups(fleet, all, page);
  page.line({});
  std::vector<Row> rows{
      {"NODE", "CPU", "LEFT", "EXCLUSIVE", "LOST", "MEMORY", "LEFT", "USED", "WRITABLE", "PRESSURE", "FINDINGS"}};
  for (const FleetNode& node : fleet.nodes()) {
    if (all || fleet.nodes_size() <= kMostListedWhole || (needs_attention(node) && rows.size() <= kMostRows))
      rows.push_back(fleet_row(node));
  }
  const auto unlisted = fleet.nodes_size() + 1 - std::ssize(rows);
  const bool are_well = rows.size() <= kMostRows;
  if (rows.size() > 1) render_known_columns("<>>>>>>>><<", std::move(rows), 0, page);
  if (unlisted > 0)
    page.line({{fmt::format("{}{}; --all lists them.", count_of(unlisted, are_well ? "node" : "more node"),
                            are_well ? " with nothing to report" : ""),
                Ink::kDim}});
  std::vector<std::string> evicted;
  for (const FleetNode& node : fleet.nodes()) {
    if (!node.has_agent_evicted()) continue;
    std::string& line = evicted.emplace_back(fmt::format("{}: {}", node.name(), describe_agent_eviction(node)));
    if (!node.report().forecasts().empty()) line += " " + describe_published(node.report().forecasts(0));
  }
  page.list("Evicted agents", evicted, Ink::kRed);
  page.list("Notes", fleet.notes(), Ink::kYellow);
  if (std::ranges::any_of(fleet.nodes(), [](const FleetNode& each) {
        return each.agent() == FleetNode::FRESH || (has_figures(each) && each.report().cpu().has_lost_cpus());
      }))
    render_losses(totals, page);
  render_pools(totals, page);
}

}  // namespace headroom

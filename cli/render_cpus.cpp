// The map of the CPUs: a row for each NUMA node, a group of letters for each core.
#include <fmt/format.h>

#include "base/text.h"
#include "base/units.h"
#include "cli/render.h"
#include "model/cpu_set.h"

namespace headroom {
namespace {

// From an agent of any release: what cannot be read is not drawn.
CpuSet listed(const std::string& list) { return CpuSet::parse(list).value_or(CpuSet()); }

class CpuLetters {
 public:
  explicit CpuLetters(const v1::CpuReport& cpu)
      : known_(cpu.has_assigned_cpus()),
        reserved_(listed(cpu.reserved_cpus())),
        assigned_(listed(cpu.assigned_cpus())),
        lost_(listed(cpu.lost_cpus())) {}

  Span of(int cpu) const {
    if (lost_.has(cpu)) return {"x", Ink::kRed};
    if (assigned_.has(cpu)) return {"E", Ink::kGreen};
    if (reserved_.has(cpu)) return {"R", Ink::kBlue};
    return {known_ ? "·" : "?"};
  }

 private:
  bool known_;
  CpuSet reserved_;
  CpuSet assigned_;
  CpuSet lost_;
};

void render_numa_node(const v1::CpuReport::Numa& numa, const CpuLetters& letters, Page& page) {
  constexpr int kCoresInRow = 16;
  for (int first = 0; first < numa.cores_size(); first += kCoresInRow) {
    Row row{fmt::format("  {:<8}", first == 0 ? fmt::format("NUMA {}", numa.id()) : "")};
    CpuSet shown;
    for (int i = first; i < std::min(first + kCoresInRow, numa.cores_size()); ++i) {
      const CpuSet core = listed(numa.cores(i));
      for (const int id : core.ids()) row.push_back(letters.of(id));
      row.emplace_back(" ");
      shown |= core;
    }
    row.emplace_back(" CPUs " + shorten(shown.str(), 32), Ink::kDim);
    page.line(row);
  }
}

void render_map(const v1::CpuReport& cpu, Page& page) {
  std::vector<std::string> policies;
  if (cpu.has_policy()) policies.push_back("policy " + cpu.policy());
  if (cpu.full_pcpus_only()) policies.emplace_back("full-pcpus-only");
  if (cpu.has_topology_policy() && cpu.topology_policy() != "none")
    policies.push_back(fmt::format("{} by {}", cpu.topology_policy(), cpu.topology_scope()));
  page.heading({{"CPUs", Ink::kBold}, {"  " + join(policies), Ink::kDim}});
  const CpuLetters letters(cpu);
  for (const v1::CpuReport::Numa& numa : cpu.numa()) render_numa_node(numa, letters, page);
  page.line({"  ",
             {"R", Ink::kBlue},
             {" reserved  ", Ink::kDim},
             {"E", Ink::kGreen},
             {" exclusive  ", Ink::kDim},
             "·",
             {" shared  ", Ink::kDim},
             {"x", Ink::kRed},
             {" lost", Ink::kDim}});
}

}  // namespace

void render_cpus(const v1::Report& report, bool verbose, Page& page) {
  const v1::CpuReport& cpu = report.cpu();
  if (!cpu.numa().empty() && (verbose || !cpu.lost_cpus().empty())) render_map(cpu, page);
  if (const v1::CpuReport::HeldBack& held = cpu.held_back(); cpu.has_held_back()) {
    std::vector<std::string> holders;
    for (const auto& each : held.holders())
      holders.push_back(fmt::format("{} ({})", each.pod(), format_millis(each.millis())));
    page.line({});
    page.paragraph(
        "",
        fmt::format("Shared requests keep {} from Guaranteed pods: {}. Taking {} of them off this node wins {} back.",
                    count_of(held.cpus(), "free CPU"), join_some(holders, 4), format_millis(held.millis_to_next_core()),
                    cpu.full_pcpus_only() ? "a core" : "one"));
  }
  if (!verbose || cpu.assignments().empty()) return;
  std::vector<Row> rows{{"pod", "container", "CPUs"}};
  for (const v1::CpuReport::Assignment& each : cpu.assignments())
    rows.push_back({each.pod(), each.container(), each.cpus()});
  page.line({});
  page.table("<<<", rows);
}

}  // namespace headroom

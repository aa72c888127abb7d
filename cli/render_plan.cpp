#include <fmt/format.h>

#include "base/text.h"
#include "base/units.h"
#include "cli/render.h"

namespace headroom {
namespace {

void render_obstacles(const std::string& title, const google::protobuf::RepeatedPtrField<v1::Plan::Obstacle>& all,
                      const Lines& evidence, Page& page) {
  constexpr int kMostListed = 5;
  page.paragraph("  ", {title, Ink::kRed});
  for (int i = 0; i < std::min(all.size(), kMostListed); ++i) page.paragraph("    - ", all[i].message());
  if (all.size() > kMostListed)
    page.line({fmt::format("    and {} more", count_of(all.size() - kMostListed, "reason"))});
  for (const std::string& each : evidence) page.paragraph("    ", each);
}

void render_loss(const v1::Plan::Loss& loss, Page& page) {
  constexpr int kMostListed = 10;
  int stranded = 0;
  for (const v1::Plan::Loss::Stranded& each : loss.stranded()) stranded += each.pods();
  page.heading({{fmt::format("The worst of {}", loss.tried() == 1 ? "1 loss" : fmt::format("{} losses", loss.tried())),
                 Ink::kBold}});
  const std::string nodes = join_some({loss.nodes().begin(), loss.nodes().end()}, 5);
  page.paragraph("  ",
                 fmt::format("Without {}, {} must move, and {}.",
                             loss.has_domain() ? fmt::format("{} ({})", loss.domain(), nodes) : nodes,
                             count_of(loss.moved(), "pod"),
                             stranded == 0 ? "none is stranded" : fmt::format("{} would find no node", stranded)));
  for (int i = 0; i < std::min(loss.stranded_size(), kMostListed); ++i) {
    const v1::Plan::Loss::Stranded& each = loss.stranded(i);
    render_obstacles(each.pods() == 1 ? each.name() : fmt::format("{} of {}", each.pods(), each.name()),
                     each.obstacles(), each.evidence(), page);
  }
  if (loss.stranded_size() > kMostListed) page.line({fmt::format("  and {} more", loss.stranded_size() - kMostListed)});
}

}  // namespace

void render_plan(const v1::Plan& plan, Page& page) {
  int replicas = 0;
  int placed = 0;
  std::vector<Row> rows{{"workload", "kind", "replicas", "running", "placed"}};
  for (const v1::Plan::Workload& each : plan.workloads()) {
    replicas += each.replicas();
    placed += each.placed();
    rows.push_back({each.namespace_() + "/" + each.name(),
                    each.kind(),
                    std::to_string(each.replicas()),
                    std::to_string(each.running()),
                    {std::to_string(each.placed()), each.placed() < each.replicas() ? Ink::kRed : Ink::kPlain}});
  }
  std::string title = plan.workloads().empty() ? "the pods that run"
                                               : fmt::format("{} of {} placed", placed, count_of(replicas, "pod"));
  if (!plan.loss().stranded().empty()) title += ", but not all survive a loss";
  if (plan.verdict() == v1::Fit::FITS) title += assuming(plan.assumed());
  page.paragraph({v1::Fit::Verdict_Name(plan.verdict()) + "  ", verdict_ink(plan.verdict())}, {title, Ink::kBold});
  for (const v1::Plan::Workload& each : plan.workloads()) {
    if (each.placed() == each.replicas()) continue;
    render_obstacles(
        fmt::format("{} of {}/{} would not run:", each.replicas() - each.placed(), each.namespace_(), each.name()),
        each.obstacles(), each.evidence(), page);
  }
  render_fixes(plan.fixes(), "", page);
  page.list("Could not tell", plan.unknown(), Ink::kYellow);
  if (plan.has_loss()) render_loss(plan.loss(), page);
  page.list("Warnings", plan.warnings(), Ink::kYellow);
  if (rows.size() > 1) {
    page.line({});
    page.table("<<>>>", rows, 0);
  }
  render_not_checked(plan.not_checked(), page);
}

}  // namespace headroom

#include <fmt/format.h>

#include "base/text.h"
#include "base/units.h"
#include "cli/render.h"

namespace headroom {
namespace {

Span verdict_label(v1::Drain::Verdict verdict) {
  return {v1::Drain::Verdict_Name(verdict) + "  ", verdict == v1::Drain::COMPLETES ? Ink::kGreen
                                                   : verdict == v1::Drain::BLOCKED ? Ink::kRed
                                                                                   : Ink::kYellow};
}

void render_blockers(const std::vector<const v1::Drain::Blocker*>& alike, Page& page) {
  const v1::Drain::Blocker& first = *alike.front();
  std::vector<std::string> subjects(alike.size());
  std::ranges::transform(alike, subjects.begin(), &v1::Drain::Blocker::subject);
  std::string title = join_some(subjects, 5);
  if (alike.size() > 1) title = fmt::format("{} times: {}", alike.size(), title);
  if (first.has_short_by()) title += fmt::format(": {} is {} short", first.resource(), first.short_by());
  page.line({});
  page.paragraph({first.code() + "  ", Ink::kRed}, {title, Ink::kBold});
  if (alike.size() > 1) page.paragraph("  ", {"This is for " + first.subject() + "; -o json has each.", Ink::kDim});
  page.paragraph("  ", first.message());
  for (const std::string& each : first.evidence()) page.paragraph("  - ", each);
  render_fixes(first.fixes(), first.fix(), page);
}

void render_verdict(const v1::Drain& drain, Page& page) {
  const std::vector<std::string_view> nodes = split(drain.node(), ',');
  std::string title = "drain of " + join_some({nodes.begin(), nodes.end()}, 5);
  if (drain.duration_seconds() > 0) title += ", in about " + format_duration(Seconds(drain.duration_seconds()));
  if (drain.verdict() == v1::Drain::COMPLETES) title += assuming(drain.assumed());
  if (!drain.blockers().empty()) title += ": " + count_of(drain.blockers_size(), "blocker");
  page.paragraph(verdict_label(drain.verdict()), {title, Ink::kBold});
  page.list("Could not tell", drain.unknown(), Ink::kYellow);
  const auto alike = [](const v1::Drain::Blocker& a, const v1::Drain::Blocker& b) {
    const bool advised_alike =
        a.fix() == b.fix() || (a.code() == "NoTarget" && a.message() == b.message() && b.fixes().empty());
    return a.code() == b.code() && advised_alike && a.short_by() == b.short_by();
  };
  for (const auto& group : group_alike(drain.blockers(), alike)) render_blockers(group, page);
}

}  // namespace

void render_drain(const v1::Drain& drain, Page& page) {
  render_verdict(drain, page);
  render_not_checked(drain.not_checked(), page);
  if (drain.verdict() == v1::Drain::COMPLETES && !drain.placements().empty()) {
    page.heading({{"Placement", Ink::kBold}});
    std::vector<Row> rows{{"pod", "how", "to"}};
    for (const v1::Drain::Placement& each : drain.placements())
      rows.push_back({each.pod(), each.live_migration() ? "live migration" : "recreated", each.node()});
    page.table("<<<", rows);
  }
  page.list("Warnings", drain.warnings(), Ink::kYellow);
  page.list("Assumptions", drain.assumptions(), Ink::kDim);
  if (drain.command().empty()) return;
  page.heading({{drain.verdict() == v1::Drain::COMPLETES ? "To drain" : "To drain, once that is settled", Ink::kBold}});
  page.command(drain.command());
}

void render_drains(const v1::Drains& drains, Page& page) {
  const auto count = [&](v1::Drain::Verdict verdict) {
    return std::ranges::count(drains.drains(), verdict, &v1::Drain::verdict);
  };
  Lines assumed;
  for (const v1::Drain& drain : drains.drains()) {
    for (const std::string& each : drain.assumed()) {
      if (drains.verdict() == v1::Drain::COMPLETES && std::ranges::count(assumed, each) == 0) *assumed.Add() = each;
    }
  }
  if (!drains.unknown().empty())
    return page.paragraph(verdict_label(drains.verdict()),
                          join({drains.unknown().begin(), drains.unknown().end()}, "; "));
  page.paragraph(verdict_label(drains.verdict()),
                 {fmt::format("{}, each drained alone: {} blocked, {} unknown, {} complete{}",
                              count_of(drains.drains_size(), "node"), count(v1::Drain::BLOCKED),
                              count(v1::Drain::UNKNOWN), count(v1::Drain::COMPLETES), assuming(assumed)),
                  Ink::kBold});
  std::vector<std::string> with_remarks;
  for (const v1::Drain& drain : drains.drains()) {
    if (drain.verdict() != v1::Drain::COMPLETES) {
      page.line({});
      render_verdict(drain, page);
    } else if (!drain.warnings().empty() || !drain.not_checked().empty()) {
      with_remarks.push_back(drain.node());
    }
  }
  if (with_remarks.empty()) return;
  page.line({});
  page.paragraph("", fmt::format("`headroom drain NODE` has warnings, or things that it did not check, for {}.",
                                 join_some(with_remarks, 5)));
}

}  // namespace headroom

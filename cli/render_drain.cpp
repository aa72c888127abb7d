#include <fmt/format.h>

#include "base/units.h"
#include "cli/render.h"

namespace headroom {

void render_drain(const v1::Drain& drain, Page& page) {
  const Ink ink = drain.verdict() == v1::Drain::COMPLETES ? Ink::kGreen
                  : drain.verdict() == v1::Drain::BLOCKED ? Ink::kRed
                                                          : Ink::kYellow;
  page.line({{v1::Drain::Verdict_Name(drain.verdict()), ink},
             "  ",
             {"drain of " + drain.node(), Ink::kBold},
             drain.duration_seconds() > 0 ? ", in about " + format_duration(Seconds(drain.duration_seconds())) : ""});
  page.list("Could not tell", drain.unknown(), Ink::kYellow);
  for (const v1::Drain::Blocker& blocker : drain.blockers()) {
    page.heading(
        {{blocker.code(), Ink::kRed},
         "  ",
         {blocker.subject(), Ink::kBold},
         blocker.has_short_by() ? fmt::format("  {} is {} short", blocker.resource(), blocker.short_by()) : ""});
    page.paragraph("  ", blocker.message());
    page.paragraph({"  Fix: ", Ink::kGreen}, blocker.fix());
  }
  if (drain.verdict() == v1::Drain::COMPLETES && !drain.placements().empty()) {
    page.heading({{"Placement", Ink::kBold}});
    std::vector<Row> rows{{"pod", "to", "how"}};
    for (const v1::Drain::Placement& each : drain.placements())
      rows.push_back({each.pod(), each.node(), each.live_migration() ? "live migration" : "recreated"});
    page.table("<<<", rows);
  }
  page.list("Warnings", drain.warnings(), Ink::kYellow);
  page.list("Assumptions", drain.assumptions(), Ink::kDim);
  page.list("Not checked", drain.not_checked(), Ink::kDim);
}

}  // namespace headroom

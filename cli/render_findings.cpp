// Findings with their fixes, and what could not be read or checked.
#include <fmt/format.h>

#include "base/text.h"
#include "base/units.h"
#include "cli/render.h"
#include "model/known.h"

namespace headroom {
namespace {

void render_alike(const std::vector<const v1::Finding*>& alike, Page& page) {
  const v1::Finding& first = *alike.front();
  std::vector<std::string> pods(alike.size());
  std::ranges::transform(alike, pods.begin(), &v1::Finding::pod);
  const std::string subject =
      alike.size() == 1 ? first.pod() : fmt::format("in {}: {}", count_of(std::ssize(pods), "pod"), join_some(pods, 5));
  page.line({});
  page.paragraph({v1::Finding::Severity_Name(first.severity()) + " ", severity_ink(first.severity())},
                 {first.id() + " " + subject, Ink::kBold});
  if (first.message().empty()) return render_fixes({}, first.fix(), page);
  if (alike.size() > 1) page.paragraph("  ", {"This is for " + first.pod() + "; -v shows each.", Ink::kDim});
  page.paragraph("  ", first.message());
  render_fixes(first.fixes(), first.fix(), page);
  for (const std::string& fact : first.evidence()) {
    if (!contains(first.message(), fact)) page.paragraph({"  - ", Ink::kDim}, {fact, Ink::kDim});
  }
}

}  // namespace

Ink severity_ink(v1::Finding::Severity severity) {
  return severity == v1::Finding::CRITICAL ? Ink::kRed : severity == v1::Finding::WARNING ? Ink::kYellow : Ink::kBlue;
}

void render_findings(const v1::Report& report, bool verbose, Page& page) {
  const auto alike = [&](const v1::Finding& a, const v1::Finding& b) {
    return !verbose && a.has_pod() && b.has_pod() && a.pod() != b.pod() && a.id() == b.id() &&
           a.severity() == b.severity() && a.cause() == b.cause();
  };
  for (const auto& group : group_alike(report.findings(), alike)) render_alike(group, page);
}

void render_failed_sources(const v1::Report& report, Page& page) {
  std::vector<std::string> failures;
  for (const v1::Source& each : report.sources()) {
    if (each.state() != v1::Source::FAILED) continue;
    const auto source = kSourceNames.parse(each.name());  // a newer agent may have more
    failures.push_back((source ? source_in_words(*source) : each.name()) + (each.detail().empty() ? "" : ": ") +
                       each.detail());
  }
  page.list("Could not be read", failures, Ink::kYellow);
}

void render_not_checked(const Lines& lines, Page& page) { page.list("Not checked", lines, Ink::kDim); }

}  // namespace headroom

// Findings with their fixes, and what could not be read or checked.
#include <fmt/format.h>

#include "base/text.h"
#include "base/units.h"
#include "cli/render.h"
#include "model/known.h"

namespace headroom {
namespace {

constexpr Spellings<Source, 16> kSourceWords{
    {"the CPU topology", "the kubelet's configuration", "the kubelet's /configz", "the CPU Manager's checkpoint",
     "the Memory Manager's checkpoint", "the Device Manager's checkpoint", "the kubelet's list of assignments",
     "the container runtime", "the pods' cgroups", "the list of pods", "the Node", "the disks' free space",
     "the use of memory and PIDs", "the pods' use of disk", "the persistent volumes' free space", "the agent"}};

void render_alike(const std::vector<const v1::Finding*>& alike, Page& page) {
  const v1::Finding& first = *alike.front();
  std::vector<std::string> pods(alike.size());
  std::ranges::transform(alike, pods.begin(), &v1::Finding::pod);
  const std::string subject =
      alike.size() == 1 ? first.pod() : fmt::format("in {}: {}", count_of(std::ssize(pods), "pod"), join_some(pods, 5));
  page.line({});
  page.paragraph({v1::Finding::Severity_Name(first.severity()) + " ", severity_ink(first.severity())},
                 {first.id() + " " + subject, Ink::kBold});
  if (first.message().empty()) return;
  if (alike.size() > 1) page.paragraph("  ", {"This is for " + first.pod() + "; -v shows each.", Ink::kDim});
  page.paragraph("  ", first.message());
  page.paragraph({"  Fix: ", Ink::kGreen}, first.fix());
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
    failures.push_back((source ? kSourceWords[*source] : each.name()) + (each.detail().empty() ? "" : ": ") +
                       each.detail());
  }
  page.list("Could not be read", failures, Ink::kYellow);
}

void render_not_checked(const google::protobuf::RepeatedPtrField<std::string>& lines, Page& page) {
  std::vector<std::string> reworded(lines.begin(), lines.end());
  for (std::string& line : reworded) {
    for (int index = 0; index <= static_cast<int>(Source::kAgent); ++index) {
      const auto source = static_cast<Source>(index);
      const std::string name = kSourceNames[source] + ": ";
      line = replace_all(line, "(" + name, "(without " + kSourceWords[source] + ": ");
      line = replace_all(line, "rests on " + name, "rests on " + kSourceWords[source] + ": ");
    }
  }
  page.list("Not checked", reworded, Ink::kDim);
}

}  // namespace headroom

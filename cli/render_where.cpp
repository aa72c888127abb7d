// The answers about one pod in a cluster: where and explain.
#include "analysis/admission/fit.h"
#include "base/units.h"
#include "cli/render.h"
#include "cluster/explain/explain.h"
#include "cluster/where.h"

namespace headroom {

void render_where(const v1::Where& where, const std::string& manifest, Page& page) {
  constexpr std::size_t kMostListed = 10;
  const auto fitting = std::ranges::count(where.nodes(), v1::Fit::FITS, &v1::Where::Node::verdict);
  std::string title = where.pod();
  if (where.unknown().empty())
    title += fmt::format(": {} of {} would take it", fitting, count_of(where.nodes_size(), "node"));
  if (where.replicas() > 0)
    title += fmt::format(", with room for {}{}", where.replicas() == kMostReplicas ? "at least " : "",
                         count_of(where.replicas(), "replica"));
  const v1::Fit::Verdict verdict = public_verdict(verdict_on_replicas(where));
  if (verdict == v1::Fit::FITS) title += assuming(where.assumed());
  page.paragraph({v1::Fit::Verdict_Name(verdict) + "  ", verdict_ink(verdict)}, {title, Ink::kBold});
  for (const std::string& warning : where.warnings()) page.paragraph("  ", {warning, Ink::kYellow});
  render_fixes(where.fixes(), "", page, manifest);
  page.list("Could not tell", where.unknown(), Ink::kYellow);

  std::vector<std::string> best;
  for (const v1::Where::Node& node : where.nodes()) {
    if (node.verdict() != v1::Fit::FITS || best.size() == kMostListed) break;
    std::vector<std::string> cpus;
    for (const auto& [container, set] : sorted(node.cpus()))
      cpus.push_back(fmt::format("CPUs {} for {}", set, container));
    if (node.has_replicas() && where.replicas() < kMostReplicas)
      cpus.insert(cpus.begin(), count_of(node.replicas(), "replica"));
    best.push_back(node.name() + (cpus.empty() ? "" : ": " + join(cpus, "; ")));
  }
  if (fitting > std::ssize(best)) best.push_back(fmt::format("and {} more", fitting - std::ssize(best)));
  page.list("Best first", best);
  for (const v1::Where::Group& group : where.groups()) {
    page.line({});
    page.paragraph({v1::Fit::Verdict_Name(group.verdict()) + "  ", verdict_ink(group.verdict())},
                   fmt::format("{} {}{}", count_of(group.nodes_size(), "node"), group.message(),
                               group.verdict() == v1::Fit::REJECTED ? " (" + group.code() + ")" : ""));
    page.paragraph("  ", join_some({group.nodes().begin(), group.nodes().end()}, 5));
    for (const std::string& each : group.evidence())
      page.paragraph("  - ", (group.nodes_size() > 1 ? "On " + group.nodes(0) + ": " : "") + each);
    if (where.fixes().empty()) render_fixes({}, group.fix(), page);
  }
  render_not_checked(where.not_checked(), page);
}

void render_explanation(const v1::PodExplanation& explanation, Page& page) {
  using Answer = v1::PodExplanation;
  const Answer::Workload& workload = explanation.workload();
  std::string title = explanation.pod() + (explanation.has_node() ? " on " + explanation.node() : "");
  if (explanation.has_workload()) {
    title = fmt::format("{} {} has {}{}", workload.kind(), title, count_of(workload.created(), "pod"),
                        workload.has_replicas() ? fmt::format(" of {}", workload.replicas()) : "");
  }
  const bool well = is_well(explanation);
  page.paragraph({Answer::State_Name(explanation.state()) + "  ", well ? Ink::kGreen : Ink::kRed}, {title, Ink::kBold});
  if (explanation.reasons().empty())
    page.line({well ? "  Headroom finds nothing wrong with it." : "  The cause is none that Headroom knows."});
  for (const v1::Fit::Reason& reason : explanation.reasons())
    page.paragraph({"  " + reason.code() + ": ", Ink::kRed}, reason.message());
  for (const std::string& note : explanation.notes()) page.paragraph("  ", note);
  render_fixes(explanation.fixes(), explanation.fix(), page);
  std::vector<std::string> pods;
  for (const Answer& pod : workload.pods()) {
    pods.push_back(fmt::format("{} is {}{}", pod.pod(), Answer::State_Name(pod.state()),
                               pod.reasons().empty() ? "" : " (" + pod.reasons(0).code() + ")"));
  }
  page.list("Pods to look at", pods);
  page.list("Could not tell", explanation.unknown(), Ink::kYellow);
  if (!explanation.has_status_message()) return;
  const char* who = explanation.has_workload() ? "Its controller"
                    : explanation.has_node()   ? "The kubelet"
                                               : "The scheduler";
  page.heading({{fmt::format("{} said", who), Ink::kBold}});
  page.paragraph("  ", {explanation.status_message(), Ink::kDim});
}

}  // namespace headroom

// report: from an agent, from its annotation, or from what can be read without one.
#include <thread>

#include "analysis/analyze.h"
#include "analysis/fixes/findings.h"
#include "cli/node_source.h"
#include "cli/remote_agent.h"
#include "cli/render.h"

namespace headroom {
namespace {

// The snapshot is asked for only where a fix may be found.
Exit print_report(const Options& options, v1::Report report, const std::function<Result<v1::Snapshot>()>& snapshot) {
  if (!options.watch && has_fixable_finding(report)) {
    if (const auto facts = snapshot()) add_fixes(*facts, report);
  }
  return print_answer(
      options, report, [&](Page& page) { render_report(report, options.verbose, options.watch, page); },
      status_of(verdict_of(report)));
}

Exit report_without_agent(const Options& options, ClusterSource& source, const ClusterNode& node) {
  v1::Snapshot snapshot = source.snapshot_of(node, source.api().value_or(nullptr));
  v1::Report report = Analysis(snapshot).report;
  report.mutable_notes()->Add(source.cluster.notes.begin(), source.cluster.notes.end());
  if (source.report_of(node).agent() == v1::Fleet::Node::MISSING) report.add_notes(kWhatAnAgentAdds);
  for (v1::ResourceAccount& account : *report.mutable_resources()) {
    const Quantity used = node.used[account.name()];
    if (!account.has_used() && used.positive()) account.set_used(account.name() == kCpu ? used.millis() : used.value());
  }
  return print_report(options, std::move(report), [&] { return snapshot; });
}

Exit report_named_node(const Options& options, ClusterSource& source, const ClusterNode& node) {
  if (source.is_judged_without_agent(node)) return report_without_agent(options, source, node);
  const RemoteAgent agent(source, node);
  auto full = agent.report();
  if (full) return print_report(options, *std::move(full), [&] { return agent.snapshot(); });
  const auto brief = agent.published_report(full.error());
  if (!brief) return complain(Exit::kUnknown, brief.error());
  return print_answer(
      options, *brief, [&](Page& page) { render_published_report(*brief, page); }, status_of(verdict_of(*brief)));
}

Exit report_once(const Options& options) {
  if (!options.nodes.empty())
    return with_named_node(options, [&](ClusterSource& source, const ClusterNode& node) {
      return report_named_node(options, source, node);
    });
  const NodeSource source = open_node(options);
  if (const auto* status = std::get_if<Exit>(&source)) return *status;
  if (const auto* snapshot = std::get_if<v1::Snapshot>(&source)) {
    if (options.watch)
      return complain(Exit::kBadInput, failure("--watch needs an agent on this machine, --agent, or a NODE"));
    return print_report(options, Analysis(*snapshot).report, [&] { return *snapshot; });
  }
  const auto& agent = std::get<AgentClient>(source);
  auto report = agent.report();
  return report ? print_report(options, *std::move(report), [&] { return agent.snapshot(); })
                : complain(Exit::kUnknown, report.error());
}

}  // namespace

Exit run_report(const Options& options) {
  if (options.watch && options.output == "html")
    return complain(Exit::kBadInput, failure("--watch shows text or JSON, and no page"));
  Exit status = report_once(options);
  // An agent that is away for a while is waited for.
  for (; options.watch && status != Exit::kBadInput; status = report_once(options))
    std::this_thread::sleep_for(options.nodes.empty() ? 2s : 5s);
  return status;
}

}  // namespace headroom

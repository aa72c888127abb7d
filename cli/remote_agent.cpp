#include "cli/remote_agent.h"

#include "analysis/findings/catalogue.h"
#include "base/units.h"
#include "collect/capture.h"
#include "model/snapshot.h"

namespace headroom {
namespace {

// The summary's fields have the names that the report's have.
void copy_alike(const google::protobuf::Message& from, google::protobuf::Message& to) {
  static_cast<void>(decode_document(to_json(from, JsonStyle::kCompact), to));
}

}  // namespace

Result<std::string> RemoteAgent::fetch(const char* what) const {
  if (row_.has_agent_evicted()) return failure("its agent was evicted");
  if (api_ == nullptr) return failure("the cluster was read from a file");
  if (!row_.has_report()) return failure("no agent has published on its Node");
  if (!summary().has_endpoint())
    return failure("its agent offers no report through the API server: it runs under systemd, or has it turned off");
  const v1::NodeSummary::Endpoint& at = summary().endpoint();
  if (!at.reader().empty()) return failure("its agent is of an earlier release: upgrade it");
  ApiReply reply = api_->get_from_pod(at.namespace_(), at.pod(), at.port(), fmt::format("/v1/{}", what));
  if (reply.ok()) return std::move(reply.body);
  if (reply.status == 403)
    return failure("you lack the right to get and create pods/portforward in namespace {}", at.namespace_());
  return failure("its agent gave no answer: {}", reply.problem());
}

Result<v1::Report> RemoteAgent::report() const {
  const auto text = fetch("report");
  if (!text) return text.error();
  v1::Report report;
  HEADROOM_TRY(decode_document(*text, report).within("its agent's report"));
  if (report.node_name() != row_.name()) return failure("the agent that answered is on another node");
  return report;
}

Result<v1::Snapshot> RemoteAgent::snapshot() const {
  const auto text = fetch("capture");
  return text ? decode_capture(*text) : text.error();
}

Result<v1::Report> RemoteAgent::published_report(const Error& why) const {
  if (row_.agent() == v1::Fleet::Node::MISSING) return why;
  if (row_.agent() != v1::Fleet::Node::FRESH && !row_.has_agent_evicted())
    return failure("{}; and the Node's annotation {}", why.message, row_.has_report() ? "is stale" : "cannot be read");
  v1::Report report;
  report.set_node_name(row_.name());
  *report.mutable_time() = row_.heartbeat();
  report.set_estimate(summary().estimate());
  copy_alike(summary().cpu(), *report.mutable_cpu());
  copy_alike(summary().memory(), *report.mutable_memory());
  copy_alike(summary().storage(), *report.mutable_storage());
  if (row_.has_agent_evicted()) {
    v1::Finding& finding = *report.add_findings();
    finding.set_id("AgentEvicted");
    finding.set_severity(v1::Finding::CRITICAL);
    finding.set_message(describe_agent_eviction(row_) + " The rest of this report is what it last saw.");
    for (const auto& each : summary().forecasts()) finding.add_evidence(describe_published(each));
    finding.set_fix("Relieve the pressure on the node. Its DaemonSet then starts the agent again, with its history.");
  }
  for (const auto& each : summary().findings()) {
    copy_alike(each, *report.add_findings());
    report.mutable_findings()->rbegin()->set_fix(std::string(general_fix(each.id())));
  }
  *report.mutable_resources() = row_.resources();
  *report.mutable_incidents() = summary().incidents();
  for (const std::string& name : summary().failed_sources()) {
    v1::Source& source = *report.add_sources();
    source.set_name(name);
    source.set_state(v1::Source::FAILED);
  }
  report.add_notes("This is only what the Node's annotation holds, since " + why.message + ".");
  if (const int more = summary().finding_count() - summary().findings_size(); more > 0)
    report.add_notes(count_of(more, "more finding") + " did not fit in it.");
  for (const auto& each : summary().forecasts()) {
    if (!row_.has_agent_evicted()) report.add_notes(describe_published(each));
  }
  return report;
}

std::string describe_agent_eviction(const v1::Fleet::Node& row) {
  return fmt::format("The kubelet has evicted the agent, which last published at {}, and says: {}",
                     format_instant(to_instant(row.heartbeat())), row.agent_evicted());
}

std::string describe_published(const v1::NodeSummary::Forecast& forecast) {
  return fmt::format("The threshold of {} {}{}.", forecast.signal(),
                     forecast.met() ? "is met"
                                    : "is forecast to be met at " + format_instant(to_instant(forecast.pressure_at())),
                     forecast.has_culprit() ? ", driven by " + forecast.culprit() : "") +
         (forecast.has_first_victim() ? fmt::format(" {} would be evicted first.", forecast.first_victim()) : "");
}

}  // namespace headroom

// explain: finds the pod, and reads only as much of the cluster as its state calls for.
#include "cli/remote_agent.h"
#include "cli/render.h"
#include "cluster/explain.h"

namespace headroom {
namespace {

using State = v1::PodExplanation;

Result<PodToExplain> decode_subject(const Json& object) {
  PodToExplain subject{.kubelet_message = object["status"]["message"].text()};
  HEADROOM_TRY(decode_pod(object).to(subject.pod));
  for (const Json& condition : object["status"]["conditions"].items()) {
    if (condition["type"].text() == "PodScheduled") subject.scheduler_message = condition["message"].text();
  }
  for (const char* list : {"initContainerStatuses", "containerStatuses"}) {
    for (const Json& each : object["status"][list].items()) {
      if (subject.waiting.empty()) subject.waiting = shorten(each["state"]["waiting"]["reason"].text(), 64);
    }
  }
  return subject;
}

struct PodName {
  Error missing() const {
    return absence(fmt::format("there is no pod {} in namespace {}", in_quotes(name), in_quotes(space)));
  }

  std::string space;
  std::string name;
};

Result<PodToExplain> find_in_file(ClusterSource& source, const PodName& wanted) {
  Result<PodToExplain> subject = wanted.missing();
  const Status read = source.read({Reach::kPlacement}, [&](const std::string& kind, const Json& object) {
    if (kind != "Pod" || object["metadata"]["name"].view() != wanted.name) return Status();
    const std::string space = object["metadata"]["namespace"].text();
    if ((space.empty() ? "default" : space) == wanted.space) subject = decode_subject(object);
    return Status();
  });
  return read ? subject : read.error();
}

Result<PodToExplain> find_on_server(ClusterSource& source, Api& api, const PodName& wanted) {
  const ApiReply reply =
      api.send({fmt::format("/api/v1/namespaces/{}/pods/{}", url_escape(wanted.space), url_escape(wanted.name))});
  if (reply.status == 404) return wanted.missing();
  if (reply.status == 403)
    return failure("you lack the right to get pods in namespace {} ({})", wanted.space, reply.problem());
  HEADROOM_TRY(reply.outcome());
  auto subject = decode_subject(Json::parse(reply.body).value_or({}));
  if (!subject) return subject;
  const std::string& node = subject->pod.spec().node_name();
  const State::State state = state_of(*subject);
  if (state == State::EVICTED) HEADROOM_TRY(source.read({.node_name = node}));
  if (state == State::REJECTED || (state == State::PENDING && node.empty()))
    HEADROOM_TRY(source.read({.reach = Reach::kPlacement, .node_name = node}));
  return subject;
}

}  // namespace

Exit run_explain(const Options& options) {
  ClusterSource source(options);
  const auto api = source.api();
  if (!api) return complain(Exit::kBadInput, api.error());
  const auto [first, second] = split_once(options.pod, '/');
  const bool bare = second.empty() || first == "pod" || first == "pods";
  const PodName wanted{bare ? source.default_namespace() : std::string(first),
                       std::string(second.empty() ? first : second)};
  const auto subject = *api == nullptr ? find_in_file(source, wanted) : find_on_server(source, **api, wanted);
  if (!subject)
    return complain(subject.error().absent || *api == nullptr ? Exit::kBadInput : Exit::kUnknown, subject.error());

  std::vector<v1::Incident> incidents;
  std::optional<Error> unheard;
  if (const ClusterNode* site = source.cluster.find_node(subject->pod.spec().node_name());
      site != nullptr && state_of(*subject) == State::EVICTED) {
    const RemoteAgent agent(source, *site);
    const auto report = agent.report();
    if (!report) unheard = report.error();
    const auto& known = report ? report->incidents() : agent.summary().incidents();
    incidents.assign(known.begin(), known.end());
  }
  State answer = explain_pod(*subject, source.view(), incidents);
  if (unheard && !answer.unknown().empty()) answer.add_unknown("what the full report holds: " + unheard->message);
  const Exit status = answer.state() == State::RUNNING || answer.state() == State::SUCCEEDED ? Exit::kWell
                      : answer.reasons().empty()                                             ? Exit::kUnknown
                                                                                             : Exit::kFound;
  return print_answer(
      options, answer, [&](Page& page) { render_explanation(answer, page); }, status);
}

}  // namespace headroom

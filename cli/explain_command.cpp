// explain: finds the pod, and reads only as much of the cluster as its state calls for.
#include "analysis/cluster/explain.h"
#include "cli/remote_agent.h"
#include "cli/render.h"

namespace headroom {
namespace {

using State = v1::PodExplanation;

Result<Patient> decode_patient(const Json& object) {
  Patient patient{.kubelet_message = object["status"]["message"].text()};
  HEADROOM_TRY(decode_pod(object).to(patient.pod));
  for (const Json& condition : object["status"]["conditions"].items()) {
    if (condition["type"].text() == "PodScheduled") patient.scheduler_message = condition["message"].text();
  }
  for (const char* list : {"initContainerStatuses", "containerStatuses"}) {
    for (const Json& each : object["status"][list].items()) {
      if (patient.waiting.empty()) patient.waiting = shorten(each["state"]["waiting"]["reason"].text(), 64);
    }
  }
  return patient;
}

struct PodName {
  Error missing() const {
    return absence(fmt::format("there is no pod {} in namespace {}", in_quotes(name), in_quotes(space)));
  }

  std::string space;
  std::string name;
};

Result<Patient> find_in_file(ClusterSource& source, const PodName& wanted) {
  Result<Patient> patient = wanted.missing();
  const Status read = source.read({Reach::kPlacement}, [&](const std::string& kind, const Json& object) {
    if (kind != "Pod" || object["metadata"]["name"].view() != wanted.name) return Status();
    const std::string space = object["metadata"]["namespace"].text();
    if ((space.empty() ? "default" : space) == wanted.space) patient = decode_patient(object);
    return Status();
  });
  return read ? patient : read.error();
}

Result<Patient> find_on_server(ClusterSource& source, Api& api, const PodName& wanted) {
  const ApiReply reply =
      api.send({fmt::format("/api/v1/namespaces/{}/pods/{}", url_escape(wanted.space), url_escape(wanted.name))});
  if (reply.status == 404) return wanted.missing();
  if (reply.status == 403)
    return failure("you lack the right to get pods in namespace {} ({})", wanted.space, reply.problem());
  HEADROOM_TRY(reply.outcome());
  auto patient = decode_patient(Json::parse(reply.body).value_or({}));
  if (!patient) return patient;
  const std::string& node = patient->pod.spec().node_name();
  const State::State state = state_of(*patient);
  if (state == State::EVICTED) HEADROOM_TRY(source.read({.node_name = node}));
  if (state == State::REJECTED || (state == State::PENDING && node.empty()))
    HEADROOM_TRY(source.read({.reach = Reach::kPlacement, .node_name = node}));
  return patient;
}

}  // namespace

Exit run_explain(const Options& options) {
  ClusterSource source(options);
  const auto api = source.api();
  if (!api) return complain(Exit::kBadInput, api.error());
  const auto [first, second] = cut(options.pod, '/');
  const bool bare = second.empty() || first == "pod" || first == "pods";
  const PodName wanted{bare ? source.default_namespace() : std::string(first),
                       std::string(second.empty() ? first : second)};
  const auto patient = *api == nullptr ? find_in_file(source, wanted) : find_on_server(source, **api, wanted);
  if (!patient)
    return complain(patient.error().absent || *api == nullptr ? Exit::kBadInput : Exit::kUnknown, patient.error());

  std::vector<v1::Incident> incidents;
  std::optional<Error> unheard;
  if (const Site* site = source.cluster.find_node(patient->pod.spec().node_name());
      site != nullptr && state_of(*patient) == State::EVICTED) {
    const RemoteAgent agent(source, *site);
    const auto report = agent.report();
    if (!report) unheard = report.error();
    const auto& known = report ? report->incidents() : agent.summary().incidents();
    incidents.assign(known.begin(), known.end());
  }
  State answer = explain_pod(*patient, source.view(), incidents);
  if (unheard && !answer.unknown().empty()) answer.add_unknown("what the full report holds: " + unheard->message);
  const Exit status = answer.state() == State::RUNNING || answer.state() == State::SUCCEEDED ? Exit::kWell
                      : answer.reasons().empty()                                             ? Exit::kUnknown
                                                                                             : Exit::kFound;
  return print_answer(
      options, answer, [&](Page& page) { render_explanation(answer, page); }, status);
}

}  // namespace headroom

// explain: finds the pod or the workload, and reads only as much of the cluster as its state calls for.
#include "analysis/memory/oom_kills.h"
#include "cli/remote_agent.h"
#include "cli/render.h"
#include "cluster/explain/explain.h"
#include "kube/list.h"
#include "kube/subjects.h"

namespace headroom {
namespace {

using Explained = v1::PodExplanation;

// Collects one reading of the argument from the objects that it is shown.
class Subject {
 public:
  Subject(const SubjectKind& kind, std::string_view space, std::string_view name) : kind_(&kind) {
    workload.kind = kind.kind;
    workload.metadata.set_namespace_(std::string(space));
    workload.metadata.set_name(std::string(name));
  }

  bool is_pod() const { return workload.kind == "Pod"; }
  bool found() const { return !object_.empty() || !workload.pods.empty(); }
  std::string describe() const {
    return fmt::format("{} {} in namespace {}", is_pod() ? "pod" : workload.kind, in_quotes(name()),
                       in_quotes(space()));
  }

  Status see(const std::string& kind, const Json& object) {
    const Json metadata = object["metadata"];
    const std::string_view written = metadata["namespace"].view();
    if ((written.empty() ? "default" : written) != space()) return {};
    if (kind == "Event") {
      const Event event(object);
      if (event.reason == "FailedCreate" && workload_name_of(event.kind, event.name, workload.kind) == name())
        workload.last_refusal = event.message;
    } else if (kind == "Pod" && (is_pod() ? metadata["name"].view() == name() : owns(metadata))) {
      if (seen_.insert(metadata["name"].text()).second) return decode_subject(object).to(workload.pods.emplace_back());
    } else if (kind == workload.kind && metadata["name"].view() == name()) {
      object_ = object.minified();
      decode_workload(object, workload);
    }
    return {};
  }

  // It is no failure that it does not exist.
  Status fetch(Api& api) {
    const std::string in_space = "/namespaces/" + url_escape(space());
    const ApiReply reply =
        api.send({fmt::format("{}{}/{}/{}", kind_->group_path, in_space, kind_->resource, url_escape(name()))});
    if (reply.status == 404) return {};
    if (reply.status == 403)
      return failure("you lack the right to get {} in namespace {} ({})", kind_->resource, space(), reply.problem());
    HEADROOM_TRY(reply.outcome());
    HEADROOM_TRY(see(workload.kind, Json::parse(reply.body).value_or({})));
    if (is_pod()) return {};
    // An Event only adds the controller's own words.
    list_objects(api, {.path = "/api/v1" + in_space + "/events", .field_selector = "reason=FailedCreate"},
                 [&](const Json& event) { return see("Event", event); });
    const auto failed = list_objects(api, {.path = "/api/v1" + in_space + "/pods"}, [&](const Json& pod) {
                          return see("Pod", pod);
                        }).failure;
    return failed ? failure("the pods of namespace {} could not be listed: {}", space(), failed->problem()) : Status();
  }

  void read_template(const Cluster& cluster) {
    if (object_.empty()) return;
    const auto manifest = read_manifest(workload.kind, Json::parse(object_).value_or({}), {&cluster, space()});
    workload.pod_template = manifest ? Result<Pod>(manifest->pod) : Error{manifest.error().message};
  }

  WorkloadToExplain workload;  // a pod is the only one of its own

 private:
  const std::string& space() const { return workload.metadata.namespace_(); }
  const std::string& name() const { return workload.metadata.name(); }
  bool owns(const Json& pod_metadata) const {
    return std::ranges::any_of(pod_metadata["ownerReferences"].items(), [&](const Json& owner) {
      return workload_name_of(owner["kind"].view(), owner["name"].view(), workload.kind) == name();
    });
  }

  const SubjectKind* kind_;
  std::string object_;
  std::set<std::string> seen_;  // lists that were joined can repeat a pod
};

// "jobs/a" is the pod a in the namespace jobs if there is one, and otherwise the Job a.
std::vector<Subject> readings_of(std::string_view argument, const std::string& space) {
  const SubjectKind& pod = *find_subject_kind("pod");
  const auto [first, second] = split_once(argument, '/');
  const SubjectKind* kind = find_subject_kind(first);
  if (second.empty()) return {{pod, space, first}};
  if (first == "pod" || first == "pods") return {{pod, space, second}};
  if (kind == nullptr) return {{pod, first, second}};
  return {{pod, first, second}, {*kind, space, second}};
}

void note_system_oom(const Json& object, Evidence& evidence) {
  const Event event(object);
  if (event.reason != "SystemOOM" || event.kind != "Node") return;
  std::vector<Instant>& times = *evidence[event.name].system_ooms;
  times.insert(times.end(), event.times.begin(), event.times.end());
}

Status read_file_for(std::vector<Subject>& readings, ClusterSource& source, Evidence& evidence) {
  return source.read({Reach::kQuotas}, [&](const std::string& kind, const Json& object) -> Status {
    if (kind == "Event") note_system_oom(object, evidence);
    for (Subject& each : readings) HEADROOM_TRY(each.see(kind, object));
    return {};
  });
}

ClusterQuery query_for(const Subject& subject) {
  if (!subject.is_pod()) return {subject.workload.kind.starts_with("VirtualMachine") ? Reach::kVms : Reach::kQuotas};
  const PodToExplain& pod = subject.workload.pods.front();
  const std::string& node = pod.pod.spec().node_name();
  return {.reach = state_of(pod) == Explained::REJECTED || node.empty() ? Reach::kPlacement : Reach::kNodes,
          .node_name = node};
}

Status read_server_for(std::vector<Subject>& readings, ClusterSource& source, Api& api) {
  Status fetched;
  for (Subject& each : readings) {
    fetched = each.fetch(api);
    if (fetched && each.found()) return source.read(query_for(each));
  }
  return fetched;
}

// An OomKilled stands for a while after its kill, so it bounds the time.
void add_kills_of(const v1::NodeSummary& summary, Instant now, v1::Report& report) {
  for (const v1::NodeSummary::FindingRef& finding : summary.findings()) {
    if (!finding.has_oom_kill()) continue;
    v1::OomKill& kill = *report.add_oom_kills() = finding.oom_kill();
    kill.set_pod(finding.pod());
    *kill.mutable_first() = to_timestamp(now - kOomKillRepeatsWithin);
    *kill.mutable_last() = to_timestamp(now);
  }
}

void ask_about(const std::string& name, ClusterSource& source, Api* api, Evidence& evidence) {
  NodeEvidence& node = evidence[name];
  if (api != nullptr) {
    const ListQuery query{.path = "/api/v1/namespaces/default/events",
                          .field_selector = "reason=SystemOOM,involvedObject.name=" + name};
    const auto failed = list_objects(*api, query, [&](const Json& event) {
                          note_system_oom(event, evidence);
                          return Status();
                        }).failure;
    if (failed)
      node.system_ooms = failure("the Events of namespace default could not be listed: {}", failed->problem());
  }
  const ClusterNode* cluster_node = source.cluster.find_node(name);
  if (cluster_node == nullptr) {
    node.unheard = failure("its Node was not read");
    return;
  }
  const RemoteAgent agent(source, *cluster_node);
  if (const Status heard = agent.report().to(node.report); !heard) {
    node.unheard = heard.error();
    *node.report.mutable_incidents() = agent.summary().incidents();
    if (source.cluster.time) add_kills_of(agent.summary(), *source.cluster.time, node.report);
  }
}

}  // namespace

Exit run_explain(const Options& options) {
  ClusterSource source(options);
  const auto api = source.api();
  if (!api) return complain(Exit::kBadInput, api.error());
  std::vector<Subject> readings = readings_of(options.pod, source.default_namespace());
  Evidence evidence;
  const Status read =
      *api == nullptr ? read_file_for(readings, source, evidence) : read_server_for(readings, source, **api);
  if (!read) return complain(*api == nullptr ? Exit::kBadInput : Exit::kUnknown, read.error());
  const auto subject = std::ranges::find_if(readings, &Subject::found);
  if (subject == readings.end())
    return complain(Exit::kBadInput, failure("there is no {}", readings.back().describe()));

  subject->read_template(source.cluster);
  const WorkloadToExplain& workload = subject->workload;
  std::set<std::string> nodes;
  for (const PodToExplain* each : subject->is_pod() ? std::vector{workload.pods.data()} : worst_pods(workload)) {
    if (state_of(*each) != Explained::SUCCEEDED && state_of(*each) != Explained::REJECTED)
      nodes.insert(each->pod.spec().node_name());
  }
  nodes.erase("");
  for (const std::string& name : nodes) ask_about(name, source, *api, evidence);
  const Explained answer = subject->is_pod() ? explain_pod(workload.pods.front(), source.view(), evidence)
                                             : explain_workload(workload, source.view(), evidence);
  const Exit status = is_well(answer) ? Exit::kWell : answer.reasons().empty() ? Exit::kUnknown : Exit::kFound;
  return print_answer(
      options, answer, [&](Page& page) { render_explanation(answer, page); }, status);
}

}  // namespace headroom

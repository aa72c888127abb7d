// explain: finds the pod or the workload, and reads only as much of the cluster as its state calls for.
#include "analysis/findings/catalogue.h"
#include "analysis/memory/oom_kills.h"
#include "base/clock.h"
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
  Subject(const SubjectKind& kind, std::string_view ns, std::string_view name) : kind_(&kind) {
    workload.kind = kind.kind;
    workload.metadata.set_namespace_(std::string(ns));
    workload.metadata.set_name(std::string(name));
  }

  bool is_pod() const { return workload.kind == "Pod"; }
  bool found() const { return !object_.empty() || !workload.pods.empty(); }
  std::string describe() const {
    return fmt::format("{} {} in namespace {}", is_pod() ? "pod" : workload.kind, in_quotes(name()), in_quotes(ns()));
  }

  Status see(const std::string& kind, const Json& object) {
    const Json metadata = object["metadata"];
    const std::string_view written = metadata["namespace"].view();
    if ((written.empty() ? "default" : written) != ns()) return {};
    if (kind == "Pod") note_if_ready(object);
    if (kind == "Event") {
      const Event event(object);
      if (event.reason == "FailedCreate" && workload_name_of(event.kind, event.name, workload.kind) == name())
        workload.last_refusal = event.message;
      if (event.is_warning && event.kind == "Pod" && !event.times.empty()) note_warning(event);
    } else if (kind == "Pod" && (is_pod() ? metadata["name"].view() == name() : owns(metadata))) {
      if (seen_.insert(metadata["name"].text()).second) return decode_subject(object).to(workload.pods.emplace_back());
    } else if (kind == workload.kind && metadata["name"].view() == name()) {
      object_ = object.minified();
      decode_workload(object, workload);
    }
    return {};
  }

  // An object that does not exist is no failure.
  Status fetch(Api& api) {
    const std::string in_space = "/namespaces/" + url_escape(ns());
    const ApiReply reply =
        api.send({fmt::format("{}{}/{}/{}", kind_->group_path, in_space, kind_->resource, url_escape(name()))});
    if (reply.status == 404) return {};
    if (reply.status == 403)
      return failure("you lack the right to get {} in namespace {} ({})", kind_->resource, ns(), reply.problem());
    HEADROOM_TRY(reply.outcome());
    HEADROOM_TRY(see(workload.kind, Json::parse(reply.body).value_or({})));
    // An Event only adds Kubernetes' own words.
    list_objects(api,
                 {.path = "/api/v1" + in_space + "/events",
                  .field_selector = is_pod() ? "type=Warning,involvedObject.name=" + name() : "type=Warning"},
                 [&](const Json& event) { return see("Event", event); });
    if (is_pod() && (workload.pods.empty() || !is_finished(workload.pods.front().pod))) return {};
    const auto failed = list_objects(api, {.path = "/api/v1" + in_space + "/pods"}, [&](const Json& pod) {
                          return see("Pod", pod);
                        }).failure;
    return failed && !is_pod() ? failure("the pods of namespace {} could not be listed: {}", ns(), failed->problem())
                               : Status();
  }

  // Gives each pod what the other objects say of it.
  void complete_pods() {
    for (PodToExplain& each : workload.pods) {
      const v1::ObjectMeta& metadata = each.pod.metadata();
      if (const auto event = warnings_.find(metadata.name());
          event != warnings_.end() && (event->second.uid.empty() || event->second.uid == metadata.uid())) {
        each.warning = {shorten(event->second.reason, 64), shorten(trim(event->second.message), 1000)};
        each.warned_at = event->second.times.back();
      }
      if (const v1::OwnerReference* owner = controller_of(metadata))
        each.replacement = ready_pods_[siblings_key(owner->kind(), owner->name(), each.pod.spec().node_name())];
    }
  }

  void read_template(const Cluster& cluster) {
    if (object_.empty()) return;
    const auto manifest = read_manifest(workload.kind, Json::parse(object_).value_or({}), {&cluster, ns()});
    workload.pod_template = manifest ? Result<Pod>(manifest->pod) : Error{manifest.error().message};
  }

  WorkloadToExplain workload;  // a pod is the only one of its own

 private:
  const std::string& ns() const { return workload.metadata.namespace_(); }
  const std::string& name() const { return workload.metadata.name(); }
  bool owns(const Json& pod_metadata) const {
    return std::ranges::any_of(pod_metadata["ownerReferences"].items(), [&](const Json& owner) {
      return workload_name_of(owner["kind"].view(), owner["name"].view(), workload.kind) == name();
    });
  }

  // The same for the pods that can take one another's place.
  static std::string siblings_key(std::string_view kind, std::string_view owner, std::string_view node) {
    return fmt::format("{}/{}/{}", kind, kind == "ReplicaSet" ? workload_name_of(kind, owner, "Deployment") : owner,
                       kind == "DaemonSet" ? node : "");
  }

  void note_if_ready(const Json& pod) {
    const auto is_ready = [](const Json& each) {
      return each["type"].view() == "Ready" && each["status"].text() == "True";
    };
    if (pod["status"]["phase"].view() != "Running" ||
        std::ranges::none_of(pod["status"]["conditions"].items(), is_ready))
      return;
    for (const Json& owner : pod["metadata"]["ownerReferences"].items()) {
      if (owner["kind"].view() != "StatefulSet" && owner["kind"].view() != "Job")
        ready_pods_[siblings_key(owner["kind"].view(), owner["name"].view(), pod["spec"]["nodeName"].view())] =
            pod["metadata"]["name"].text();
    }
  }

  void note_warning(const Event& event) {
    const auto [latest, added] = warnings_.try_emplace(event.name, event);
    if (event.times.back() >= latest->second.times.back()) latest->second = event;
  }

  std::map<std::string, Event> warnings_;          // the latest about each pod
  std::map<std::string, std::string> ready_pods_;  // one of each set of siblings
  const SubjectKind* kind_;
  std::string object_;
  std::set<std::string> seen_;  // lists that were joined can repeat a pod
};

// "jobs/a" is the pod a in the namespace jobs if there is one, and otherwise the Job a.
std::vector<Subject> readings_of(std::string_view argument, const std::string& ns) {
  const SubjectKind& pod = *find_subject_kind("pod");
  const auto [first, second] = split_once(argument, '/');
  const SubjectKind* kind = find_subject_kind(first);
  if (second.empty()) return {{pod, ns, first}};
  if (first == "pod" || first == "pods") return {{pod, ns, second}};
  if (kind == nullptr) return {{pod, first, second}};
  return {{pod, first, second}, {*kind, ns, second}};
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

bool looks_for_node(const PodToExplain& pod) {
  return state_of(pod) == Explained::REJECTED || pod.pod.spec().node_name().empty();
}

// Only a pod that has no place, or one that is missing, calls for the rest of the cluster.
Status read_cluster_for(const Subject& subject, ClusterSource& source, Api& api) {
  const WorkloadToExplain& workload = subject.workload;
  if (subject.is_pod()) {
    const PodToExplain& pod = workload.pods.front();
    return source.read(
        {.reach = looks_for_node(pod) ? Reach::kPlacement : Reach::kNodes, .node_name = pod.pod.spec().node_name()});
  }
  const std::vector<const PodToExplain*> worst = worst_pods(workload, wall_time());
  if (missing_pods(workload) > 0 || workload.stalled ||
      std::ranges::any_of(worst, [](const PodToExplain* each) { return looks_for_node(*each); }))
    return source.read({workload.kind.starts_with("VirtualMachine") ? Reach::kVms : Reach::kQuotas});
  std::set<std::string> nodes;
  for (const PodToExplain* each : worst) nodes.insert(each->pod.spec().node_name());
  get_nodes(api, nodes, source.cluster);
  return {};
}

Status read_server_for(std::vector<Subject>& readings, ClusterSource& source, Api& api) {
  Status fetched;
  for (Subject& each : readings) {
    fetched = each.fetch(api);
    if (fetched && each.found()) return read_cluster_for(each, source, api);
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

// The annotation has no messages, so each forecast stands in for that of its finding.
void add_findings_of(const v1::NodeSummary& summary, v1::Report& report) {
  for (const v1::NodeSummary::FindingRef& each : summary.findings()) {
    v1::Finding& finding = *report.add_findings();
    finding.set_id(each.id());
    finding.set_severity(each.severity());
    finding.set_fix(std::string(general_fix(each.id())));
    if (each.has_pod()) finding.set_pod(each.pod());
    for (const v1::NodeSummary::Forecast& forecast : summary.forecasts()) {
      const auto signal = kSignalNames.parse(forecast.signal());
      if (signal && lower(each.id()) == lower(kPressureNames[pressure_of(*signal)]) + "forecast" &&
          finding.message().empty())
        finding.set_message(describe_published(forecast));
    }
  }
}

void ask_about(const std::string& name, bool had_kills, ClusterSource& source, Api* api, Evidence& evidence) {
  NodeEvidence& node = evidence[name];
  if (api != nullptr && had_kills) {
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
    if (source.report_of(*cluster_node).agent() == v1::Fleet::Node::FRESH)
      add_findings_of(agent.summary(), node.report);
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
  subject->complete_pods();
  const WorkloadToExplain& workload = subject->workload;
  std::map<std::string, bool> nodes;  // with whether a container of its pods has ended
  for (const PodToExplain* each :
       subject->is_pod() ? std::vector{workload.pods.data()} : worst_pods(workload, source.cluster.time)) {
    if (state_of(*each) != Explained::SUCCEEDED && state_of(*each) != Explained::REJECTED)
      nodes[each->pod.spec().node_name()] |= !each->terminations.empty();
  }
  nodes.erase("");
  for (const auto& [name, had_kills] : nodes) ask_about(name, had_kills, source, *api, evidence);
  const Explained answer = subject->is_pod() ? explain_pod(workload.pods.front(), source.view(), evidence)
                                             : explain_workload(workload, source.view(), evidence);
  const Exit status = status_of(conclude({.refused = !answer.reasons().empty(), .doubted = !is_well(answer)}));
  return print_answer(
      options, answer, [&](Page& page) { render_explanation(answer, page); }, status);
}

}  // namespace headroom

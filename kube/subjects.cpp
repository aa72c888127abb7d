#include "kube/subjects.h"

#include "base/text.h"
#include "base/units.h"
#include "kube/objects.h"

namespace headroom {
namespace {

constexpr auto kSubjectKinds = std::to_array<SubjectKind>({
    {"Pod", "/api/v1", "pods", "po"},
    {"Deployment", "/apis/apps/v1", "deployments", "deploy"},
    {"ReplicaSet", "/apis/apps/v1", "replicasets", "rs"},
    {"StatefulSet", "/apis/apps/v1", "statefulsets", "sts"},
    {"DaemonSet", "/apis/apps/v1", "daemonsets", "ds"},
    {"Job", "/apis/batch/v1", "jobs", "job"},
    {"VirtualMachine", "/apis/kubevirt.io/v1", "virtualmachines", "vm"},
    {"VirtualMachineInstance", "/apis/kubevirt.io/v1", "virtualmachineinstances", "vmi"},
});

int count_or(const Json& value, int otherwise) {
  return static_cast<int>(std::clamp<std::int64_t>(parse_int(value.text()).value_or(otherwise), 0, INT32_MAX));
}

ReasonAndMessage reason_in(const Json& condition) {
  return {shorten(condition["reason"].text(), 64), shorten(trim(condition["message"].view()), 1000)};
}

void add_container_status(const Json& status, bool may_finish, PodToExplain& subject) {
  const Json state = status["state"];
  const std::string waiting = shorten(state["waiting"]["reason"].text(), 64);
  if (subject.waiting.reason.empty() || (subject.waiting.reason == "PodInitializing" && !waiting.empty()))
    subject.waiting = reason_in(state["waiting"]);
  const Json ended = (state["terminated"].is_null() ? status["lastState"] : state)["terminated"];
  if (ended.is_null() && waiting != "CrashLoopBackOff") return;
  const int restarts = count_or(status["restartCount"], 0);
  subject.terminations.push_back({.container = status["name"].text(),
                                  .reason = shorten(ended["reason"].text(), 64),
                                  .exit_code = parse_int(ended["exitCode"].text()).value_or(0),
                                  .finished = parse_instant(ended["finishedAt"].view()),
                                  .restarts = restarts,
                                  .runs_again = !state["running"].is_null(),
                                  .backs_off = waiting == "CrashLoopBackOff",
                                  .loops = restarts >= 3 && (!may_finish || state["terminated"].is_null())});
}

int replicas_of(const WorkloadToExplain& workload, const Json& spec, const Json& status) {
  if (workload.complete || workload.failed) return 0;
  if (workload.kind == "DaemonSet") return count_or(status["desiredNumberScheduled"], 0);
  if (workload.kind == "Job") {
    const int parallel = spec["suspend"].text() == "true" ? 0 : count_or(spec["parallelism"], 1);
    return std::clamp(count_or(spec["completions"], parallel) - count_or(status["succeeded"], 0), 0, parallel);
  }
  if (workload.kind != "VirtualMachine") return count_or(spec["replicas"], 1);
  return static_cast<int>(spec["running"].text() == "true" || spec["runStrategy"].text() == "Always" ||
                          status["created"].text() == "true");
}

}  // namespace

const SubjectKind* find_subject_kind(std::string_view word) {
  const std::string name = lower(split_once(word, '.').first);
  const auto* found = std::ranges::find_if(kSubjectKinds, [&](const SubjectKind& each) {
    return name == lower(each.kind) || name == each.resource || name == each.short_name;
  });
  return found == kSubjectKinds.end() ? nullptr : found;
}

Result<PodToExplain> decode_subject(const Json& pod) {
  const Json status = pod["status"];
  PodToExplain subject{.kubelet_message = status["message"].text()};
  HEADROOM_TRY(decode_pod(pod).to(subject.pod));
  for (const Json& condition : status["conditions"].items()) {
    const std::string type = condition["type"].text();
    if (type == "Ready" && condition["status"].text() != "True") subject.unready = reason_in(condition);
    if (type == "Ready") subject.ready_since = parse_instant(condition["lastTransitionTime"].view());
    if (type == "PodScheduled") subject.scheduler_message = condition["message"].text();
    if (type == "DisruptionTarget" && condition["status"].text() == "True" &&
        condition["reason"].text() != "TerminationByKubelet")
      subject.disruption = reason_in(condition);
    if (type.starts_with("PodResize") && !condition["reason"].text().empty())
      subject.resizes.push_back(reason_in(condition));
  }
  if (const std::string before_1_33 = status["resize"].text();
      subject.resizes.empty() && (before_1_33 == "Deferred" || before_1_33 == "Infeasible"))
    subject.resizes.push_back({before_1_33, ""});
  subject.limit_ranger = shorten(pod["metadata"]["annotations"]["kubernetes.io/limit-ranger"].view(), 1000);
  const std::string policy = pod["spec"]["restartPolicy"].text();
  for (const Json& each : status["initContainerStatuses"].items()) add_container_status(each, true, subject);
  for (const Json& each : status["containerStatuses"].items())
    add_container_status(each, policy == "OnFailure" || policy == "Never", subject);
  return subject;
}

void decode_workload(const Json& object, WorkloadToExplain& workload) {
  const Json status = object["status"];
  workload.complete = status["phase"].text() == "Succeeded";
  if (status["phase"].text() == "Failed") workload.failed = ReasonAndMessage{"Failed", "Its phase is Failed"};
  for (const Json& condition : status["conditions"].items()) {
    const std::string type = condition["type"].text();
    const bool holds = condition["status"].text() == "True";
    if (holds && type == "Complete") workload.complete = true;
    if (holds && type == "Failed") workload.failed = reason_in(condition);
    if (condition["reason"].text() == "FailedCreate") workload.refusal_now = reason_in(condition).message;
    if (condition["reason"].text() == "ProgressDeadlineExceeded") workload.stalled = true;
  }
  // With these a VM has no pod that could tell.
  if (const std::string shown = status["printableStatus"].text();
      shown == "CrashLoopBackOff" || shown == "DataVolumeError" || shown == "ErrorPvcNotFound")
    workload.failed = ReasonAndMessage{shown, "KubeVirt cannot start it: see its conditions and its Events"};
  workload.replicas = replicas_of(workload, object["spec"], status);
}

Event::Event(const Json& object) : reason(object["reason"].text()) {
  const bool core = object["regarding"].is_null();
  const Json about = object[core ? "involvedObject" : "regarding"];
  kind = about["kind"].text();
  name = about["name"].text();
  uid = about["uid"].text();
  is_warning = object["type"].view() == "Warning";
  message = object[core ? "message" : "note"].text();
  for (const Json& time :
       {object[core ? "firstTimestamp" : "deprecatedFirstTimestamp"], object["eventTime"],
        object["series"]["lastObservedTime"], object[core ? "lastTimestamp" : "deprecatedLastTimestamp"]}) {
    if (const auto instant = parse_instant(time.view())) times.push_back(*instant);
  }
  std::ranges::sort(times);
}

}  // namespace headroom

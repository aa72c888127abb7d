#include "base/text.h"
#include "cluster/explain/parts.h"

namespace headroom {
namespace {

// False unless the kubelet ended it, for a reason other than pressure.
bool explain_shutdown(const std::string& reason, Answer& answer) {
  if (reason == "Preempting") {
    give_reason(answer, reason, "The kubelet stopped it to admit a critical pod that did not fit.",
                "Leave room on the node for its critical pods, or raise this pod's requests to its limits.");
  } else if (reason == "Terminated" || reason == "NodeShutdown" || reason == "Shutdown") {
    give_reason(answer, reason, "Its node was shutting down.", "Delete the pod: it does not start again.");
  } else if (reason == "DeadlineExceeded") {
    give_reason(answer, reason, "It ran for longer than its activeDeadlineSeconds.", "Raise that deadline.");
  }
  return !answer.reasons().empty();
}

}  // namespace

void give_reason(Answer& answer, const std::string& code, const std::string& message, const std::string& fix) {
  v1::Fit::Reason& reason = *answer.add_reasons();
  reason.set_code(code);
  reason.set_message(message);
  if (!answer.has_fix() && !fix.empty()) answer.set_fix(fix);
}

// The pod parses, since it was checked as it was decoded.
Pod without_status(v1::Pod pod) {
  pod.clear_status();
  return *Pod::parse(std::move(pod));
}

void note_unreadable(const Cluster& cluster, Answer& answer) {
  for (const std::string& why : cluster.unreadable) {
    if (std::ranges::count(answer.unknown(), why) == 0) answer.add_unknown(why);
  }
}

bool is_well(const Answer& answer) {
  return answer.reasons().empty() && (answer.state() == Answer::RUNNING || answer.state() == Answer::SUCCEEDED ||
                                      answer.state() == Answer::STOPPED);
}

Answer::State state_of(const PodToExplain& subject) {
  const v1::PodStatus& status = subject.pod.status();
  const auto is_down = [](const Termination& each) { return has_failed(each) && !each.runs_again; };
  if (status.phase() == "Running")
    return std::ranges::any_of(subject.terminations, is_down) ? Answer::CRASHING : Answer::RUNNING;
  if (status.phase() == "Succeeded") return Answer::SUCCEEDED;
  if (is_pending(subject.pod)) return Answer::PENDING;
  if (is_rejected(subject.pod) || subject.kubelet_message.starts_with("Pod was rejected")) return Answer::REJECTED;
  return status.reason() == "Evicted" ? Answer::EVICTED : Answer::FAILED;
}

Answer explain_pod(const PodToExplain& subject, const ClusterView& view, const Evidence& evidence) {
  Answer answer;
  answer.set_pod(qualified_name(subject.pod.metadata()));
  answer.set_state(state_of(subject));
  if (!subject.pod.spec().node_name().empty()) answer.set_node(subject.pod.spec().node_name());
  if (const std::string& said = answer.has_node() ? subject.kubelet_message : subject.scheduler_message; !said.empty())
    answer.set_status_message(shorten(trim(said), 1000));
  const NodeEvidence none;
  const NodeEvidence& node = evidence.contains(answer.node()) ? evidence.at(answer.node()) : none;
  if (answer.state() == Answer::PENDING && !answer.has_node()) {
    explain_unscheduled(subject, view, answer);
  } else if (answer.state() == Answer::REJECTED && subject.pod.status().reason() != "NodeShutdown") {
    explain_rejection(subject, view, answer);
  } else if (answer.state() == Answer::EVICTED) {
    explain_eviction(subject, node, answer);
  } else if (subject.disruption) {
    give_reason(answer, subject.disruption->reason, "The control plane stopped it: " + subject.disruption->message, "");
  } else if (answer.state() != Answer::SUCCEEDED && !explain_shutdown(subject.pod.status().reason(), answer)) {
    explain_containers(subject, node, view.cluster.time, answer);
  }
  give_kubernetes_word(subject, view.cluster, answer);
  if (!is_finished(subject.pod)) give_findings(node, answer);
  if (answer.reasons().empty() && answer.state() == Answer::PENDING && answer.has_node()) {
    answer.add_unknown(fmt::format("it has a node, and its containers have yet to start{}: see its Events",
                                   subject.waiting.reason.empty() ? "" : " (" + subject.waiting.reason + ")"));
  }
  if (answer.reasons().empty() && answer.state() == Answer::FAILED)
    answer.add_unknown("it was neither rejected nor evicted by its kubelet, and no container's status tells");
  note_unreadable(view.cluster, answer);
  return answer;
}

}  // namespace headroom

// What Kubernetes and the node's agent say of a pod, with the names and messages that their objects hold.
#include "base/text.h"
#include "base/units.h"
#include "cluster/explain/parts.h"

namespace headroom {
namespace {

std::string with_message(const std::string& sentence, const std::string& message) {
  return message.empty() ? sentence + "."
                         : fmt::format("{}: {}{}", sentence, message, message.ends_with('.') ? "" : ".");
}

void explain_deletion(const v1::Pod& pod, std::optional<Instant> now, Answer& answer) {
  const auto due = parse_instant(pod.metadata().deletion_timestamp());
  if (!due) return;
  if (!is_stuck_terminating(pod, now))
    return give_reason(answer, "Terminating",
                       fmt::format("It is being deleted, and its grace period ends at {}.", format_instant(*due)), "");
  const std::string finalizers = join({pod.metadata().finalizers().begin(), pod.metadata().finalizers().end()});
  give_reason(answer, "StuckTerminating",
              fmt::format("It should have been gone at {}{}.", format_instant(*due),
                          finalizers.empty() ? "" : ", but has the finalizer " + finalizers),
              finalizers.empty() ? "Find out why its kubelet cannot stop it." : "Repair the finalizer's controller.");
}

void explain_waiting(const ReasonAndMessage& waiting, Answer& answer) {
  const std::string& code = waiting.reason;
  if (code.empty() || code == "ContainerCreating" || code == "PodInitializing" || code == "CrashLoopBackOff") return;
  if (contains(code, "Image"))
    return give_reason(answer, code, with_message("A container cannot get its image", waiting.message),
                       "Correct the image's name, or give the pod a pull secret for its registry.");
  give_reason(
      answer, code, with_message("A container cannot be started", waiting.message),
      code == "CreateContainerConfigError" ? "Create the Secret or ConfigMap that it names, or correct the name." : "");
}

// An Event outlives its cause, so for a pod that is ready it must be newer than that, and recent.
bool warning_stands(const PodToExplain& subject, std::optional<Instant> now) {
  if (!subject.warning || is_finished(subject.pod) || subject.warning->reason == "FailedScheduling") return false;
  if (subject.unready || is_pending(subject.pod)) return true;
  return subject.warned_at > subject.ready_since && (!now || *now - *subject.warned_at < 10min);
}

}  // namespace

bool is_stuck_terminating(const v1::Pod& pod, std::optional<Instant> now) {
  const auto due = parse_instant(pod.metadata().deletion_timestamp());
  return due && (now ? *now - *due > 2min : !pod.metadata().finalizers().empty());
}

std::string limit_range_behind(const PodToExplain& subject, std::string_view resource) {
  const bool set = std::ranges::any_of(split(subject.limit_ranger, ';'), [&](std::string_view part) {
    return contains(part, resource) && contains(part, " limit for ");
  });
  return set ? fmt::format(" That limit is the default of a LimitRange in namespace {}.",
                           namespace_of(subject.pod.metadata()))
             : "";
}

void give_kubernetes_word(const PodToExplain& subject, const Cluster& cluster, Answer& answer) {
  const bool ended = is_finished(subject.pod);
  if (!ended || is_stuck_terminating(subject.pod, cluster.time)) explain_deletion(subject.pod, cluster.time, answer);
  if (!ended) explain_waiting(subject.waiting, answer);
  if (answer.reasons().empty() && warning_stands(subject, cluster.time))
    give_reason(answer, subject.warning->reason, with_message("Kubernetes warns about it", subject.warning->message),
                "");
  if (answer.reasons().empty() && subject.unready && answer.state() == Answer::RUNNING) {
    give_reason(answer, subject.unready->reason.empty() ? "NotReady" : subject.unready->reason,
                with_message("It is not ready", subject.unready->message), "See its readiness probe, and its Events.");
  }
  if (ended && !subject.replacement.empty() && answer.state() != Answer::SUCCEEDED)
    answer.add_notes(fmt::format("Its replacement {} runs, so this pod is a harmless leftover that can be deleted.",
                                 subject.replacement));
  const ClusterNode* node = cluster.find_node(answer.node());
  if (node == nullptr || answer.state() == Answer::SUCCEEDED) return;
  for (const v1::Condition& condition : node->object().status().conditions()) {
    if (!is_adverse(condition)) continue;
    give_reason(answer, condition.type() == "Ready" ? "NodeNotReady" : condition.type(),
                fmt::format("Its node has the condition {}.", describe_condition(condition)),
                fmt::format("See `headroom report {}`.", shell_word(node->name)));
  }
}

void give_findings(const NodeEvidence& node, Answer& answer) {
  for (const v1::Finding& each : node.report.findings()) {
    const bool names_it =
        !each.has_pod() && std::ranges::any_of(split_whitespace(each.message()), [&](std::string_view word) {
          return word.substr(0, word.find_last_not_of(".,") + 1) == answer.pod();
        });
    // A kill has been told from the container's own status.
    if ((each.pod() != answer.pod() && !names_it) || (each.id() == "OomKilled" && !answer.reasons().empty())) continue;
    const std::string see = fmt::format("See `headroom report {}`.", shell_word(answer.node()));
    const std::string message = each.message().empty() ? "Its node's agent reports this about it." : each.message();
    if (each.severity() >= v1::Finding::WARNING) {
      give_reason(answer, each.id(), message, each.fix().empty() ? see : each.fix());
    } else {
      answer.add_notes(fmt::format("{}: {}", each.id(), message));
    }
  }
}

}  // namespace headroom

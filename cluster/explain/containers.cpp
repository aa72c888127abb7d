// What befell the containers of a pod that started: kills, crashes, throttling and resizes.
#include "analysis/memory/oom_kills.h"
#include "base/units.h"
#include "cluster/explain/parts.h"
#include "model/requests.h"
#include "model/snapshot.h"

namespace headroom {
namespace {

constexpr std::int64_t kSignalled = 128;
constexpr std::int64_t kSigKill = kSignalled + 9;
constexpr std::int64_t kSigTerm = kSignalled + 15;

bool was_killed(const Termination& ended) { return ended.reason == "OOMKilled" || ended.exit_code == kSigKill; }

// "Container app was OOMKilled at 2026-01-01T03:12:00Z, and has been restarted 3 times."
std::string describe_end(const Termination& ended, const std::string& how) {
  return fmt::format("Container {} {}{}{}{}.", ended.container, how,
                     ended.finished ? " at " + format_instant(*ended.finished) : "",
                     ended.restarts > 0 ? ", and has been restarted " + count_of(ended.restarts, "time") : "",
                     ended.backs_off ? ". It waits in CrashLoopBackOff" : "");
}

// The agent sees a kill at its next sample.
const v1::OomKill* find_kill(const NodeEvidence& node, const std::string& pod, const Termination& ended) {
  const auto& kills = node.report.oom_kills();
  const auto found = std::find_if(kills.rbegin(), kills.rend(), [&](const v1::OomKill& each) {
    return each.pod() == pod && ended.finished >= to_instant(each.first()) - 2min &&
           ended.finished <= to_instant(each.last()) + 30s;
  });
  return found == kills.rend() ? nullptr : &*found;
}

// The runtime of a node that has run out is slow to see that a container has ended.
bool node_ran_out(const NodeEvidence& node, const Termination& ended) {
  return node.system_ooms && std::ranges::any_of(*node.system_ooms, [&](Instant time) {
           return ended.finished >= time - 10s && ended.finished <= time + 30s;
         });
}

void explain_kill(const PodToExplain& subject, const Pod& pod, const Termination& ended, const NodeEvidence& node,
                  Answer& answer) {
  const std::string what = describe_end(ended, ended.reason == "OOMKilled" ? "was OOMKilled" : "was killed");
  if (const v1::OomKill* kill = find_kill(node, answer.pod(), ended)) {
    return give_reason(answer, kill->cause() == kOomCauseNames[OomCause::kNodeMemory] ? "SystemOOM" : "OOMKilled",
                       fmt::format("{} The kernel killed a process of this pod {}{}", what, describe_oom_kill(*kill),
                                   is_own_limit(*kill) ? limit_range_behind(subject, kMemory) : ""),
                       fix_for_oom_kill(*kill));
  }
  const std::string no_agent = node.unheard ? node.unheard->message : "its node's agent has no record of it";
  const std::string fix_node = "Have the node's systemReserved cover what its host uses, and each pod request its use.";
  if (node_ran_out(node, ended)) {
    answer.add_unknown("who took the memory: " + no_agent);
    return give_reason(answer, "SystemOOM",
                       what + " The node had run out of memory, so this pod need not be the one that took it.",
                       fix_node);
  }
  if (!node.system_ooms) answer.add_unknown("whether the node ran out: " + node.system_ooms.error().message);
  if (ended.reason != "OOMKilled") {
    return give_reason(answer, "Error",
                       what +
                           " Its status does not say by whom: the kubelet kills after a failed probe, and the "
                           "kernel for lack of memory.",
                       "See the pod's Events for a failed probe.");
  }
  const auto container = std::ranges::find(pod.containers, ended.container, &Container::name);
  Quantity limit = container == pod.containers.end() ? Quantity() : container->granted_limits()[kMemory];
  if (!limit.positive()) limit = pod_memory_limit(pod);
  if (!limit.positive()) {
    return give_reason(answer, "OOMKilled",
                       what + " It has no memory limit, so the node ran out, or all pods together met their limit.",
                       fix_node);
  }
  answer.add_unknown("whose limit was met, which a container's status does not tell: " + no_agent);
  give_reason(answer, "OOMKilled",
              fmt::format("{} Its memory limit is {}.{}", what, limit.str(), limit_range_behind(subject, kMemory)),
              "If it uses that much, raise the limit or stop what is growing in it. If not, the node ran out.");
}

void explain_exit(const Termination& ended, Answer& answer) {
  const std::string code = ended.backs_off ? "CrashLoopBackOff" : ended.reason.empty() ? "Error" : ended.reason;
  const std::string logs = fmt::format(
      "Read its log: kubectl logs {}{} -c {} -n {}", ended.runs_again || ended.backs_off ? "--previous " : "",
      split_once(answer.pod(), '/').second, ended.container, split_once(answer.pod(), '/').first);
  const std::string exited = describe_end(ended, fmt::format("ended with status {}", ended.exit_code));
  if (ended.reason.empty() && !ended.finished)
    return give_reason(answer, code, describe_end(ended, "has ended, and its status does not say how"), logs);
  if (ended.reason == "StartError" || ended.reason == "ContainerCannotRun")
    return give_reason(answer, code, describe_end(ended, "could not be started"), "Check its command and its mounts.");
  if (contains(ended.reason, "Unknown"))
    return give_reason(answer, code, describe_end(ended, "was found gone, as after a restart of its node,"), "");
  if (ended.exit_code == kSigTerm)
    return give_reason(answer, code, exited + " It was told to stop.", "See the pod's Events for a failed probe.");
  give_reason(answer, code, exited + " The cause is the program's own, unless its Events show a failed probe.", logs);
}

void explain_throttling(const Pod& pod, const NodeEvidence& node, Answer& answer) {
  for (const v1::CpuReport::Throttled& each : node.report.cpu().throttled()) {
    if (each.pod() != answer.pod()) continue;
    give_reason(answer, "CpuThrottled",
                fmt::format("Container {} has met its CPU limit in {:.0f}% of the periods in which it ran.",
                            each.container(), each.share() * 100),
                "Raise its CPU limit, or remove it.");
  }
  if (node.unheard && pod_limits(pod)[kCpu].positive())
    answer.add_unknown("whether its CPU limit throttles it: " + node.unheard->message);
}

void explain_resize(const ReasonAndMessage& resize, Answer& answer) {
  const std::string why = resize.message.empty() ? "." : ": " + resize.message;
  if (resize.reason == "Deferred") {
    give_reason(answer, "Deferred", "Its resize waits for room on the node" + why,
                "Free that much on the node, and the kubelet resizes it by itself. Or make the pod anew elsewhere.");
  } else if (resize.reason == "Infeasible") {
    give_reason(answer, "Infeasible", "The kubelet refused its resize, and will not try again" + why,
                "Set its resources back, or make the pod anew at the new size.");
  } else {
    give_reason(answer, "PodResizeInProgress", "Its resize is stuck, and the old limits are still in force" + why,
                "Set its resources back, or restart it at the new size.");
  }
}

}  // namespace

bool has_failed(const Termination& ended) {
  return ended.backs_off || ended.loops || ended.exit_code != 0 || was_killed(ended);
}

void explain_containers(const PodToExplain& subject, const NodeEvidence& node, std::optional<Instant> now,
                        Answer& answer) {
  const Pod pod = *Pod::view(subject.pod);
  for (const Termination& ended : subject.terminations) {
    if (was_killed(ended)) explain_kill(subject, pod, ended, node, answer);
  }
  for (const Termination& ended : subject.terminations) {
    const bool long_over = ended.runs_again && now && ended.finished && *now - *ended.finished > 1h;
    if (has_failed(ended) && !was_killed(ended) && !long_over) explain_exit(ended, answer);
  }
  if (subject.pod.status().phase() != "Running") return;
  for (const ReasonAndMessage& resize : subject.resizes) explain_resize(resize, answer);
  explain_throttling(pod, node, answer);
}

}  // namespace headroom

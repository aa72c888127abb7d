// A workload: why pods are missing, and what ails those that it has.
#include "analysis/admission/wording.h"
#include "base/units.h"
#include "cluster/explain/parts.h"
#include "cluster/fixes/quota.h"
#include "cluster/scheduler/quotas.h"
#include "cluster/where.h"

namespace headroom {
namespace {

constexpr std::size_t kMostPodsExplained = 10;

// A pod that is being deleted is no longer its controller's concern.
bool counts_as_replica(const PodToExplain& each) {
  return !is_finished(each.pod) && each.pod.metadata().deletion_timestamp().empty();
}

int pod_urgency(const PodToExplain* each) {
  const Answer::State state = state_of(*each);
  if (state == Answer::SUCCEEDED) return 0;
  if (state != Answer::RUNNING) return is_finished(each->pod) ? 2 : 4;
  return each->resizes.empty() && !each->unready && each->pod.metadata().deletion_timestamp().empty() &&
                 std::ranges::none_of(each->terminations, has_failed)
             ? 1
             : 3;
}

void explain_quota(const Cluster& cluster, const Quota& quota, const Pod& pod, int missing, Answer& answer) {
  ResourceList raised;
  for (const auto& [text, hard] : quota.hard) {
    const auto key = parse_quota_key(text);
    if (!key) continue;
    const Quantity charge = charge_of(pod, *key);
    const Quantity used = used_of(cluster, quota, text);
    if (leaves_unstated(pod, *key)) {
      give_reason(
          answer, "QuotaExceeded",
          fmt::format("The quota {} demands {} of every container, and one does not state it.", quota.name, text),
          fmt::format("State {} for each container, or add a LimitRange with a default for it.", text));
    } else if (charge.positive() && used + charge > hard) {
      Quantity needed = used;
      for (int each = 0; each < std::min(missing, kMostReplicas); ++each) needed += charge;
      raised.set(text, needed);
      give_reason(answer, "QuotaExceeded",
                  fmt::format("A new pod needs {} of {}, and the quota {} has {} of {} used.", charge.str(), text,
                              quota.name, used.str(), hard.str()),
                  fmt::format("Raise {} of the quota {} to {}, or stop other pods.", text, quota.name, needed.str()));
    }
  }
  const auto passes = [&](const Quota& edited) {
    return std::ranges::all_of(edited.hard, [&](const auto& each) {
      const auto key = parse_quota_key(each.first);
      return !key || (!leaves_unstated(pod, *key) && raised[each.first] <= each.second);
    });
  };
  if (answer.fixes().empty()) set_fixes(fixes_for_quota(quota, raised, passes), answer);
}

// What the API server would say to its next pod.
void explain_missing(const WorkloadToExplain& workload, const ClusterView& view, int missing, Answer& answer) {
  const Cluster& cluster = view.cluster;
  if (workload.pod_template) {
    const Candidate candidate(cluster, *workload.pod_template->object, Origin::kManifest);
    for (const reason::Filtered& why : candidate.refusals) {
      if (why.rule->scope != reason::Filtered::Scope::kCreation) continue;
      const auto [message, fix] = explain_filter(why);
      give_reason(answer, text_of(why).code, message, fix);
    }
    if (!answer.reasons().empty()) {
      FilterCache filters;
      const v1::LabelSelector everywhere;
      const UnplacedPod pod{*workload.pod_template->object, Origin::kManifest,
                            PodOwner::named(workload.kind, workload.metadata)};
      set_fixes(fixes_for_placement({view, everywhere, filters}, pod), answer);
    }
    for (const Quota& quota : cluster.quotas) {
      if (quota_covers(quota, candidate.demand.pod))
        explain_quota(cluster, quota, candidate.demand.pod, missing, answer);
    }
  }
  for (const char* resource : {"resourcequotas", "limitranges"}) {
    if (cluster.unlisted.contains(resource)) answer.add_unknown(cluster.lacks(resource).text);
  }
  const std::string& said = workload.refusal_now.empty() ? workload.last_refusal : workload.refusal_now;
  if (said.empty()) return;
  answer.set_status_message(shorten(said, 1000));
  if (answer.reasons().empty())
    give_reason(answer, "FailedCreate", "The API server refused a pod that its controller made.", "");
}

void take_over(const Answer& pod, Answer& answer) {
  answer.set_state(pod.state());
  for (const v1::Fit::Reason& reason : pod.reasons())
    give_reason(answer, reason.code(), pod.pod() + ": " + reason.message(), pod.fix());
  answer.mutable_unknown()->MergeFrom(pod.unknown());
  *answer.mutable_fixes() = pod.fixes();
  *answer.mutable_notes() = pod.notes();
}

}  // namespace

int missing_pods(const WorkloadToExplain& workload) {
  const auto created = static_cast<int>(std::ranges::count_if(workload.pods, counts_as_replica));
  return std::max(workload.replicas - created, workload.refusal_now.empty() ? 0 : 1);
}

std::vector<const PodToExplain*> worst_pods(const WorkloadToExplain& workload, std::optional<Instant> now) {
  std::vector<const PodToExplain*> pods;
  for (const PodToExplain& each : workload.pods) {
    if (each.pod.metadata().deletion_timestamp().empty() || is_stuck_terminating(each.pod, now)) pods.push_back(&each);
  }
  std::ranges::stable_sort(pods, std::greater(), pod_urgency);
  pods.resize(std::min(pods.size(), kMostPodsExplained));
  return pods;
}

Answer explain_workload(const WorkloadToExplain& workload, const ClusterView& view, const Evidence& evidence) {
  Answer answer;
  answer.set_pod(qualified_name(workload.metadata));
  Answer::Workload& counts = *answer.mutable_workload();
  counts.set_kind(workload.kind);
  counts.set_created(static_cast<int>(std::ranges::count_if(workload.pods, counts_as_replica)));
  const bool unread = !workload.pod_template && workload.pod_template.error().absent;
  if (!unread) counts.set_replicas(workload.replicas);
  int missing = missing_pods(workload);
  const Answer* worst = nullptr;
  for (const PodToExplain* each : worst_pods(workload, view.cluster.time)) {
    Answer pod = explain_pod(*each, view, evidence);
    if (is_well(pod)) continue;
    const Answer& listed = *counts.add_pods() = std::move(pod);
    // One that has ended, and has been replaced, is only listed.
    const bool tells_more = worst == nullptr || (worst->reasons().empty() && !listed.reasons().empty());
    if (tells_more && (!is_finished(each->pod) || missing > 0 || workload.failed || counts.created() == 0))
      worst = &listed;
  }
  if (workload.stalled && worst == nullptr) missing = std::max(missing, 1);
  if (!workload.pod_template && (unread || missing > 0))
    answer.add_unknown("whether new pods are refused: " + workload.pod_template.error().message);
  if (missing > 0) explain_missing(workload, view, missing, answer);
  if (!answer.reasons().empty()) {
    answer.set_state(Answer::NOT_CREATED);
  } else if (workload.complete) {
    answer.set_state(Answer::SUCCEEDED);
  } else if (worst != nullptr) {
    take_over(*worst, answer);
  } else if (missing > 0) {
    answer.set_state(Answer::NOT_CREATED);
    answer.add_unknown("no quota or LimitRange that was read refuses its pods: see its Events");
  } else {
    answer.set_state(counts.created() > 0 ? Answer::RUNNING : Answer::STOPPED);
  }
  if (workload.failed) {
    answer.set_state(Answer::FAILED);
    give_reason(answer, workload.failed->reason, workload.failed->message + ".", "");
  }
  note_unreadable(view.cluster, answer);
  return answer;
}

}  // namespace headroom

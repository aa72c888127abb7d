#include "cluster/explain.h"

#include "analysis/admission/wording.h"
#include "base/units.h"
#include "cluster/where.h"
#include "model/snapshot.h"

namespace headroom {
namespace {

using Answer = v1::PodExplanation;

void give_reason(Answer& answer, const std::string& code, const std::string& message, const std::string& fix) {
  v1::Fit::Reason& reason = *answer.add_reasons();
  reason.set_code(code);
  reason.set_message(message);
  if (!answer.has_fix() && !fix.empty()) answer.set_fix(fix);
}

// It was checked as it was decoded.
Pod without_status(v1::Pod pod) {
  pod.clear_status();
  return *Pod::parse(std::move(pod));
}

bool is_meant_for(const Reason& reason) {
  using enum reason::Filtered::By;
  const auto* filtered = std::get_if<reason::Filtered>(&reason);
  return filtered == nullptr || !std::set{kSelector, kVmSelector, kKubeVirt, kTaint}.contains(filtered->by);
}

bool only_extender_sees(const Reason& reason) {
  return !std::holds_alternative<reason::Filtered>(reason) && !std::holds_alternative<reason::OutOf>(reason) &&
         !std::holds_alternative<reason::WrongNode>(reason) && !std::holds_alternative<reason::UnderPressure>(reason);
}

Pressure pressure_in(const v1::Incident& incident) {
  return pressure_of(kSignalNames.parse(incident.signal()).value_or(Signal::kNodefsBytes));
}

void explain_pending(const PodToExplain& subject, const ClusterView& view, Answer& answer) {
  const v1::PodSpec& spec = subject.pod.spec();
  if (!spec.node_name().empty()) {
    return answer.add_unknown(fmt::format("it has a node, and its containers have yet to start{}: see its Events",
                                          subject.waiting.empty() ? "" : " (" + subject.waiting + ")"));
  }
  if (!spec.scheduling_gates().empty()) {
    return give_reason(answer, "SchedulingGated",
                       fmt::format("The scheduling gate {} holds it.", spec.scheduling_gates(0).name()),
                       "Have the controller that set the gate remove it.");
  }
  auto [where, groups] = find_places(view, without_status(subject.pod), Origin::kPending, std::nullopt, {});
  *answer.mutable_unknown() = where.unknown();
  if (const std::string& node = subject.pod.status().nominated_node_name(); !node.empty()) {
    return give_reason(
        answer, "Nominated",
        fmt::format("It is nominated for {}, and waits there for its victims to go, or for its binding.", node),
        "Wait, or see which pod on that node does not stop.");
  }
  std::string taker = where.verdict() == v1::Fit::FITS ? where.nodes(0).name() : "";
  for (const auto& [reason, group] : groups) {
    if (taker.empty() && group.verdict() == v1::Fit::AT_RISK && !extender_refuses(reason, is_critical(subject.pod)))
      taker = group.nodes(0);
  }
  if (!taker.empty()) {
    return answer.add_unknown(fmt::format("{} would take it, as far as Headroom checks. It does not check {}", taker,
                                          join({where.not_checked().begin(), where.not_checked().end()}, "; ")));
  }
  if (where.nodes().empty() && where.unknown().empty())
    give_reason(answer, "NoNodes", "The cluster has no nodes.", "Add a node.");
  // The nodes that it may run on say more than those that it was never meant for.
  std::ranges::stable_partition(groups, [](const NodeGroup& each) { return is_meant_for(each.reason); });
  for (const auto& [reason, group] : groups) {
    const std::string text = fmt::format("{} {} ({})", count_of(group.nodes_size(), "node"), group.message(),
                                         join_some({group.nodes().begin(), group.nodes().end()}, 3));
    if (group.verdict() == v1::Fit::UNKNOWN) answer.add_unknown("there is no verdict for " + text);
    // While one node may take it, the others' reasons are not why it waits.
    if (where.verdict() == v1::Fit::UNKNOWN) continue;
    give_reason(answer, group.code(),
                text + (only_extender_sees(reason) ? ", which only a scheduler with headroom-extender sees." : "."),
                group.has_fix() && group.nodes_size() > 1 ? fmt::format("For {}: {}", group.nodes(0), group.fix())
                                                          : group.fix());
  }
}

void explain_rejection(const PodToExplain& subject, const ClusterView& view, Answer& answer) {
  const std::string& code = subject.pod.status().reason();
  const NodeWithReport* host = view.find(view.cluster.find_node(subject.pod.spec().node_name()));
  if (host != nullptr) {
    const PodDemand demand(without_status(subject.pod));
    const Admission admission = admit(host->capacity, demand, Detail::kVerdict);
    for (const Reason& each : admission.refusals) {
      if (text_of(admission.refusals.front()).code != code) break;
      const auto [message, fix] = explain_reason(each, host->capacity, demand);
      give_reason(answer, text_of(each).code, message, fix);
    }
    if (!answer.reasons().empty()) return;
    if (admission.admitted() && host->report != nullptr && code != "SysctlForbidden" && code != "AppArmor") {
      return give_reason(answer, code,
                         "The kubelet rejected it. By all that Headroom checks, the node would take it now.",
                         "Delete the pod, so that it is made again.");
    }
  }
  give_reason(answer, code, "The kubelet rejected it.", "");
  answer.add_unknown(host == nullptr           ? "its Node was not read"
                     : host->report == nullptr ? "its node has no fresh report from an agent"
                                               : "the node as it is now gives no such reason");
}

std::string cause_of(const v1::Incident& incident) {
  const auto listed = [](const auto& names) { return join_some({names.begin(), names.end()}, 5); };
  const std::string who = incident.has_culprit()            ? incident.culprit()
                          : !incident.drivers().empty()     ? listed(incident.drivers()) + " together"
                          : !incident.host_growth().empty() ? listed(incident.host_growth()) + ", outside the pods,"
                          : incident.outside_pods()         ? "Something outside the pods"
                                                            : "Something that was not seen";
  constexpr Spellings<Pressure, 3> kWhat{{"filled the disk", "used up the PIDs", "filled the memory"}};
  return fmt::format("{} {}. The threshold of {} was met at {}.", who, kWhat[pressure_in(incident)], incident.signal(),
                     format_instant(to_instant(incident.started())));
}

std::string fix_for(const v1::Incident& incident, const std::string& pod) {
  constexpr Spellings<Pressure, 3> kLimits{
      {"an ephemeral-storage limit", "a PID limit (podPidsLimit)", "a memory limit"}};
  const bool memory = pressure_in(incident) == Pressure::kMemoryUse;
  const std::string limit = kLimits[pressure_in(incident)];
  if (incident.culprit() == pod)
    return fmt::format("It caused the pressure itself: stop its growth, or give it {} and a request to match.", limit);
  if (incident.has_culprit())
    return fmt::format("Give {} {}, so that it is stopped before others are.", incident.culprit(), limit);
  if (!incident.drivers().empty()) return fmt::format("Give each of those pods {}.", limit);
  if (!incident.outside_pods()) return "";
  return memory ? "Find the host's process that grew, or reserve more for the system."
                : "Clear what grew on the host, and bound it.";
}

void explain_eviction(const PodToExplain& subject, const std::vector<v1::Incident>& incidents, Answer& answer) {
  const std::string& message = subject.kubelet_message;
  if (contains(message, "exceed") && contains(message, "limit") && !contains(message, "was low on")) {
    return give_reason(answer, "Evicted", "It wrote more than its own limit allows. No other pod is at fault.",
                       "Raise its ephemeral-storage limit or its volume's sizeLimit, or write less.");
  }
  const auto incident = std::find_if(incidents.rbegin(), incidents.rend(), [&](const v1::Incident& each) {
    // An earlier pod of a StatefulSet had the same name.
    return std::ranges::count(each.evicted(), answer.pod()) > 0 &&
           parse_instant(subject.pod.metadata().creation_timestamp()) <= to_instant(each.ended()) + 1min;
  });
  if (incident == incidents.rend()) {
    give_reason(answer, "Evicted", "The kubelet evicted it under pressure.", "");
    return answer.add_unknown("who caused the pressure: no incident that its node's agent remembers names this pod");
  }
  *answer.mutable_incident() = *incident;
  give_reason(answer, "Evicted", cause_of(*incident), fix_for(*incident, answer.pod()));
  if (!answer.has_fix()) answer.add_unknown("who caused the pressure: the agent did not see it build up");
}

}  // namespace

Answer::State state_of(const PodToExplain& subject) {
  const v1::PodStatus& status = subject.pod.status();
  if (status.phase() == "Running") return Answer::RUNNING;
  if (status.phase() == "Succeeded") return Answer::SUCCEEDED;
  if (is_pending(subject.pod)) return Answer::PENDING;
  if (is_rejected(subject.pod) || subject.kubelet_message.starts_with("Pod was rejected")) return Answer::REJECTED;
  return status.reason() == "Evicted" ? Answer::EVICTED : Answer::FAILED;
}

Answer explain_pod(const PodToExplain& subject, const ClusterView& view, const std::vector<v1::Incident>& incidents) {
  Answer answer;
  answer.set_pod(qualified_name(subject.pod.metadata()));
  answer.set_state(state_of(subject));
  if (!subject.pod.spec().node_name().empty()) answer.set_node(subject.pod.spec().node_name());
  if (const std::string& said = answer.has_node() ? subject.kubelet_message : subject.scheduler_message; !said.empty())
    answer.set_status_message(shorten(trim(said), 1000));
  if (answer.state() == Answer::PENDING) explain_pending(subject, view, answer);
  if (answer.state() == Answer::REJECTED) explain_rejection(subject, view, answer);
  if (answer.state() == Answer::EVICTED) explain_eviction(subject, incidents, answer);
  if (answer.state() == Answer::FAILED)
    answer.add_unknown("it was neither rejected nor evicted by its kubelet: see its containers' states and logs");
  for (const std::string& why : view.cluster.unreadable) {
    if (std::ranges::count(answer.unknown(), why) == 0) answer.add_unknown(why);
  }
  return answer;
}

}  // namespace headroom

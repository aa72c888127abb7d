// Why the kubelet rejected a pod, or evicted it.
#include "analysis/admission/wording.h"
#include "base/text.h"
#include "base/units.h"
#include "cluster/explain/parts.h"
#include "cluster/fixes/placement.h"
#include "model/snapshot.h"

namespace headroom {
namespace {

Pressure pressure_in(const v1::Incident& incident) {
  return pressure_of(kSignalNames.parse(incident.signal()).value_or(Signal::kNodefsBytes));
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
  for (const v1::Incident::Directory& each : incident.directories()) {
    if (each.pod() == pod)
      return fmt::format(
          "It filled the host's directory {} itself, and its eviction freed none of that. Delete data "
          "there, and bound what it writes.",
          each.path());
  }
  if (!incident.directories().empty()) {
    return fmt::format(
        "Delete data in the host's directory {}, which no eviction frees, and bound what {} writes there.",
        incident.directories(0).path(), incident.directories(0).pod());
  }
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

// The word that follows `label` in the kubelet's message.
std::string_view word_after(std::string_view message, std::string_view label) {
  const std::size_t at = message.find(label);
  if (at == std::string_view::npos) return {};
  const std::string_view word = split_once(message.substr(at + label.size()), ' ').first;
  return word.substr(0, word.find_last_not_of(".,") + 1);
}

// "The node was low on resource: memory. Threshold quantity: 100Mi, available: 87608Ki. Container app was using 2Gi,
// request is 1Gi, has larger consumption of memory."
Explanation read_eviction_message(std::string_view message) {
  const std::string_view resource = word_after(message, "low on resource: ");
  const auto amount_after = [&](std::string_view text, std::string_view label) {
    const std::int64_t amount = Quantity::parse(word_after(text, label)).value_or(Quantity()).value();
    return resource == kMemory || resource == kEphemeralStorage ? format_bytes(amount) : std::to_string(amount);
  };
  Explanation text{"The kubelet evicted it under pressure."};
  if (contains(message, "available: ")) {
    text.message = fmt::format("The node had {} of {} left, below its threshold of {}.",
                               amount_after(message, "available: "), resource, amount_after(message, "quantity: "));
  }
  for (auto at = message.find("Container "); at != std::string_view::npos; at = message.find("Container ", at + 1)) {
    const std::string_view rest = message.substr(at);
    // Kubelets before 1.27 word it the second way.
    const std::string_view request = contains(rest, "request is ") ? "request is " : "its request of ";
    if (!contains(rest, request) || text.message.size() > 500) break;
    text.message += fmt::format(" Container {} was using {}, and requests {}.", word_after(rest, "Container "),
                                amount_after(rest, "was using "), amount_after(rest, request));
    text.fix = fmt::format("Raise its {} request to what it uses: pods above their requests go first.", resource);
  }
  return text;
}

// The kubelet's messages whose cause is over by the time that anyone looks.
std::optional<Explanation> read_rejection_message(std::string_view message) {
  if (contains(message, "no healthy devices present") || contains(message, "unregistered device") ||
      contains(message, "previously allocated devices are no longer healthy")) {
    return Explanation{
        "The device plugin had not registered its devices, or had reported them unhealthy, when the kubelet "
        "admitted the pod. That happens when a node or its kubelet restarts before the plugin is up.",
        "Check that the device plugin runs, and delete the pod: a rejected pod never starts again."};
  }
  if (contains(message, "rpc error") && contains(message, "Allocate failed"))
    return Explanation{"The device plugin failed the kubelet's request for its devices.",
                       "Read the plugin's log on that node, and delete the pod."};
  return std::nullopt;
}

// "Usage of EmptyDir volume "cache" exceeds the limit "1Gi"."
Explanation read_limit_message(const PodToExplain& subject) {
  const std::string_view message = trim(subject.kubelet_message);
  const std::string limit =
      replace_all(word_after(message, contains(message, "of containers") ? "of containers " : "limit "), "\"", "");
  const bool of_volume = contains(message, "EmptyDir");
  const std::string which =
      of_volume ? fmt::format("the sizeLimit of its emptyDir {}", word_after(message, "volume "))
      : message.starts_with("Container ")
          ? fmt::format("the ephemeral-storage limit of container {}", word_after(message, "Container "))
          : "the sum of its containers' ephemeral-storage limits";
  return {fmt::format("It wrote more than its own limit allows: {} is {}.{} No other pod is at fault.", which, limit,
                      of_volume ? "" : limit_range_behind(subject, kEphemeralStorage)),
          fmt::format("Raise {}, or write less.", which)};
}

}  // namespace

void explain_rejection(const PodToExplain& subject, const ClusterView& view, Answer& answer) {
  const std::string& code = subject.pod.status().reason();
  if (const auto known = read_rejection_message(subject.kubelet_message))
    return give_reason(answer, code, known->message, known->fix);
  const NodeWithReport* node = view.find(view.cluster.find_node(subject.pod.spec().node_name()));
  if (node != nullptr) {
    const PodDemand demand(without_status(subject.pod));
    const Admission admission = admit(node->capacity, demand, Detail::kVerdict);
    for (const Reason& each : admission.refusals) {
      if (text_of(admission.refusals.front()).code != code) break;
      const auto [message, fix] = explain_reason(each, node->capacity, demand);
      give_reason(answer, text_of(each).code, message, fix);
    }
    if (!answer.reasons().empty()) {
      FilterCache filters;
      const v1::LabelSelector everywhere;
      return set_fixes(fixes_on_node({view, everywhere, filters},
                                     {subject.pod, Origin::kSuccessor, PodOwner::of(subject.pod)}, *node),
                       answer);
    }
    if (admission.admitted() && node->report != nullptr && code != "SysctlForbidden" && code != "AppArmor") {
      return give_reason(answer, code,
                         "The kubelet rejected it. By all that Headroom checks, the node would take it now.",
                         "Delete the pod, so that it is made again.");
    }
  }
  give_reason(answer, code, "The kubelet rejected it.", "");
  answer.add_unknown(node == nullptr           ? "its Node was not read"
                     : node->report == nullptr ? "its node has no fresh report from an agent"
                                               : "the node as it is now gives no such reason");
}

void explain_eviction(const PodToExplain& subject, const NodeEvidence& node, Answer& answer) {
  const auto& incidents = node.report.incidents();
  const std::string& message = subject.kubelet_message;
  if (contains(message, "exceed") && contains(message, "limit") && !contains(message, "was low on")) {
    const auto [why, fix] = read_limit_message(subject);
    return give_reason(answer, "Evicted", why, fix);
  }
  const auto incident = std::find_if(incidents.rbegin(), incidents.rend(), [&](const v1::Incident& each) {
    // An earlier pod of a StatefulSet had the same name.
    return std::ranges::count(each.evicted(), answer.pod()) > 0 &&
           parse_instant(subject.pod.metadata().creation_timestamp()) <= to_instant(each.ended()) + 1min;
  });
  if (incident == incidents.rend()) {
    const auto [figures, fix] = read_eviction_message(message);
    give_reason(answer, "Evicted", figures, fix);
    answer.add_unknown("who caused the pressure: no incident that its node's agent remembers names this pod");
    if (node.unheard) answer.add_unknown("what the full report holds: " + node.unheard->message);
    return;
  }
  *answer.mutable_incident() = *incident;
  give_reason(answer, "Evicted", cause_of(*incident), fix_for(*incident, answer.pod()));
  if (!answer.has_fix()) answer.add_unknown("who caused the pressure: the agent did not see it build up");
}

}  // namespace headroom

// Why a pod has no node, and who holds what it needs.
#include "analysis/admission/wording.h"
#include "base/text.h"
#include "base/units.h"
#include "cluster/explain/parts.h"
#include "cluster/where.h"

namespace headroom {
namespace {

bool only_extender_sees(const Reason& reason) {
  return !std::holds_alternative<reason::Filtered>(reason) && !std::holds_alternative<reason::OutOf>(reason) &&
         !std::holds_alternative<reason::WrongNode>(reason) && !std::holds_alternative<reason::UnderPressure>(reason) &&
         !std::holds_alternative<reason::Preempts>(reason);
}

// The device or size of huge page of which these nodes have none at all. Otherwise empty.
std::string absent_resource(const NodeGroup& nodes, const Cluster& cluster) {
  const std::string& code = nodes.group.code();
  std::string resource = code.starts_with("OutOf") ? code.substr(std::string_view("OutOf").size()) : "";
  const auto has_some = [&](const std::string& name) {
    return cluster.find_node(name)->node->allocatable[resource].positive();
  };
  return (is_extended(resource) || is_hugepages(resource)) && std::ranges::none_of(nodes.group.nodes(), has_some)
             ? resource
             : "";
}

bool any_node_has(const std::string& resource, const Cluster& cluster) {
  return std::ranges::any_of(cluster.nodes(),
                             [&](const ClusterNode* each) { return each->node->allocatable[resource].positive(); });
}

// The pod was never meant for nodes outside its selector or its volumes' reach, nor for those without its device if
// others have it.
bool is_meant_for(const NodeGroup& nodes, const Cluster& cluster) {
  const auto* filtered = std::get_if<reason::Filtered>(&nodes.reason);
  if (filtered != nullptr && filtered->was_never_meant_for_node()) return false;
  const std::string resource = absent_resource(nodes, cluster);
  return resource.empty() || !any_node_has(resource, cluster);
}

bool is_older_replica(const v1::ObjectMeta& other, const v1::ObjectMeta& pod) {
  const std::string_view deployment = workload_name_of(pod, "Deployment");
  return workload_name_of(other, "Deployment") == deployment &&
         controller_of(other)->name() != controller_of(pod)->name() &&
         other.creation_timestamp() <= pod.creation_timestamp() && other.deletion_timestamp().empty();
}

// A rollout that keeps an old pod until this one is ready, while that pod holds what this one needs.
std::vector<v1::Fix> explain_rollout(const v1::Pod& pod, const ClusterView& view, Answer& answer) {
  const std::string_view ns = namespace_of(pod.metadata());
  const std::string name(workload_name_of(pod.metadata(), "Deployment"));
  if (name.empty()) return {};
  const Candidate candidate(view.cluster, pod, Origin::kPending);
  FilterCache filters;
  const v1::LabelSelector everywhere;
  const Remedy remedy{
      Disruption::kWorkload,
      fmt::format("Give the Deployment {} maxSurge 0 and maxUnavailable 1.", name),
      {patch_edit("Deployment", ns, name,
                  JsonValue::array({operation(
                      "add", "/spec/strategy",
                      {{"type", "RollingUpdate"}, {"rollingUpdate", {{"maxSurge", 0}, {"maxUnavailable", 1}}}})}))},
      {"Each old pod stops before its replacement is ready. The strategy Recreate would stop them all at once."}};
  return find_fixes({[&](const std::vector<v1::Edit>& edits) -> Trial {
    if (edits.empty()) return {.remedies = {remedy}};
    for (const PodGroup* group : view.cluster.ns(ns).groups) {
      for (const StoredPod* stored : group->members) {
        const NodeWithReport* node = view.find(stored->cluster_node);
        const v1::ObjectMeta other = stored->object().metadata();
        if (node == nullptr || !is_older_replica(other, pod.metadata())) continue;
        Simulation simulation(view, everywhere, filters);
        simulation.remove_pod(*stored);
        if (!simulation.filter(candidate, *node, simulation.neighbours_of(candidate)).empty()) continue;
        answer.add_notes(
            fmt::format("On {} its place is held by {}, which this pod is to replace, and which the rollout keeps "
                        "until this pod is ready.",
                        node->name(), qualified_name(other)));
        return {.passes = true};
      }
    }
    return {};
  }});
}

void give_group(const Cluster& cluster, const NodeGroup& nodes, const std::string& counted, Answer& answer) {
  const auto& [reason, group] = nodes;
  std::string message =
      counted + (only_extender_sees(reason) ? ", which only a scheduler with headroom-extender sees." : ".");
  std::string fix =
      group.nodes_size() > 1 && group.has_fix() ? fmt::format("For {}: {}", group.nodes(0), group.fix()) : group.fix();
  if (const std::string resource = absent_resource(nodes, cluster);
      !resource.empty() && !any_node_has(resource, cluster)) {
    message += fmt::format(" No node has any {}.", resource);
    fix = is_hugepages(resource) ? "Set such huge pages aside on a node, or ask for a size that the nodes have."
                                 : fmt::format("Check the name, and that the device plugin for {} runs.", resource);
  }
  message += fmt::format(" On {}: {}", group.nodes(0), join({group.evidence().begin(), group.evidence().end()}, " "));
  give_reason(answer, group.code(), message, fix);
}

// Where the claims were not read, the scheduler's own message still names one that is missing.
bool names_missing_claim(const PodToExplain& subject, Answer& answer) {
  for (const v1::Volume& volume : subject.pod.spec().volumes()) {
    const reason::Filtered why{&kMissingClaimFilter, claim_name_of(subject.pod, volume)};
    if (!contains(subject.scheduler_message, fmt::format("persistentvolumeclaim \"{}\" not found", why.subject)))
      continue;
    const auto [message, fix] = explain_filter(why);
    give_reason(answer, text_of(why).code, message, fix);
    return true;
  }
  return false;
}

}  // namespace

void explain_unscheduled(const PodToExplain& subject, const ClusterView& view, Answer& answer) {
  constexpr std::size_t kMostFixes = 3;
  const v1::PodSpec& spec = subject.pod.spec();
  if (!spec.scheduling_gates().empty()) {
    return give_reason(answer, "SchedulingGated",
                       fmt::format("The scheduling gate {} holds it.", spec.scheduling_gates(0).name()),
                       "Have the controller that set the gate remove it.");
  }
  if (!view.cluster.has_read("persistentvolumeclaims") && names_missing_claim(subject, answer)) return;
  if (const std::string& node = subject.pod.status().nominated_node_name(); !node.empty()) {
    return give_reason(
        answer, "Nominated",
        fmt::format("It is nominated for {}, and waits there for its victims to go, or for its binding.", node),
        "Wait, or see which pod on that node does not stop.");
  }
  auto [where, groups] = find_places(view, {subject.pod, Origin::kPending, PodOwner::of(subject.pod)});
  *answer.mutable_unknown() = where.unknown();
  std::string taker = where.verdict() == v1::Fit::FITS ? where.nodes(0).name() : "";
  for (const auto& [reason, group] : groups) {
    if (taker.empty() && group.verdict() == v1::Fit::AT_RISK && !where.has_preemption() &&
        !extender_refuses(reason, is_critical(subject.pod)))
      taker = group.nodes(0);
  }
  if (!taker.empty() && find_condition(subject.pod.status().conditions(), "PodScheduled") == nullptr) {
    answer.add_notes(fmt::format("No scheduler has answered for it. If it is not new, check that {} runs.",
                                 spec.scheduler_name().empty() ? "default-scheduler" : spec.scheduler_name()));
  }
  if (!taker.empty()) {
    return answer.add_unknown(fmt::format("{} would take it, as far as Headroom checks. It does not check {}", taker,
                                          join({where.not_checked().begin(), where.not_checked().end()}, "; ")));
  }
  if (where.nodes().empty() && (where.unknown().empty() || subject.scheduler_message.starts_with("no nodes available")))
    give_reason(answer, "NoNodes", "The cluster has no nodes.", "Add a node.");
  std::ranges::stable_partition(groups, [&](const NodeGroup& each) { return is_meant_for(each, view.cluster); });
  for (const NodeGroup& each : groups) {
    const v1::Where::Group& group = each.group;
    const std::string counted = fmt::format("{} {} ({})", count_of(group.nodes_size(), "node"), group.message(),
                                            join_some({group.nodes().begin(), group.nodes().end()}, 3));
    if (group.verdict() == v1::Fit::UNKNOWN) answer.add_unknown("there is no verdict for " + counted);
    // While one node may take it, the others' reasons are not why it waits.
    if (where.verdict() != v1::Fit::UNKNOWN) give_group(view.cluster, each, counted, answer);
  }
  if (answer.reasons().empty()) return;
  std::vector<v1::Fix> fixes = explain_rollout(subject.pod, view, answer);
  fixes.insert(fixes.end(), where.fixes().begin(), where.fixes().end());
  fixes.resize(std::min(fixes.size(), kMostFixes));
  set_fixes(fixes, answer);
}

}  // namespace headroom

// Why a pod has no node, and who holds what it needs.
#include "analysis/admission/wording.h"
#include "base/units.h"
#include "cluster/explain/parts.h"
#include "cluster/where.h"
#include "model/requests.h"

namespace headroom {
namespace {

bool is_meant_for(const Reason& reason) {
  using enum reason::Filtered::By;
  const auto* filtered = std::get_if<reason::Filtered>(&reason);
  return filtered == nullptr || !std::set{kSelector, kVmSelector, kKubeVirt, kTaint}.contains(filtered->by);
}

bool only_extender_sees(const Reason& reason) {
  return !std::holds_alternative<reason::Filtered>(reason) && !std::holds_alternative<reason::OutOf>(reason) &&
         !std::holds_alternative<reason::WrongNode>(reason) && !std::holds_alternative<reason::UnderPressure>(reason);
}

// Empty unless the node has too little of it left.
std::string lacking_resource(const Reason& reason) {
  if (const auto* out = std::get_if<reason::OutOf>(&reason)) return out->resource;
  const auto* filtered = std::get_if<reason::Filtered>(&reason);
  return filtered != nullptr && filtered->by == reason::Filtered::By::kResource ? filtered->subject : "";
}

bool is_older_replica(const v1::ObjectMeta& other, const v1::ObjectMeta& pod) {
  const std::string_view deployment = workload_name_of(pod, "Deployment");
  return !deployment.empty() && workload_name_of(other, "Deployment") == deployment &&
         namespace_of(other) == namespace_of(pod) && controller_of(other)->name() != controller_of(pod)->name() &&
         other.creation_timestamp() <= pod.creation_timestamp() && other.deletion_timestamp().empty();
}

Explanation describe_rollout(const std::string& node, const std::vector<std::string>& old_replicas, const Pod& pod) {
  return {fmt::format(" On {} it is held by {}, which this pod is to replace, and which the rollout keeps until "
                      "this pod is ready.",
                      node, join_some(old_replicas, 3)),
          fmt::format("Give the Deployment {} the strategy Recreate, or maxSurge 0 with maxUnavailable 1.",
                      workload_name_of(pod.metadata(), "Deployment"))};
}

// A port, a claim, or a place that anti-affinity keeps for one pod.
bool is_for_one_pod(const Reason& reason) {
  using enum reason::Filtered::By;
  if (const auto* wrong = std::get_if<reason::WrongNode>(&reason))
    return wrong->test == reason::WrongNode::Test::kPorts;
  const auto* filtered = std::get_if<reason::Filtered>(&reason);
  return filtered != nullptr && std::set{kPorts, kClaimInUse, kPodAntiAffinity}.contains(filtered->by);
}

// An older replica needs the same.
Explanation describe_sole_holder(const ClusterView& view, const NodeGroup& nodes, const Pod& pod) {
  if (!is_for_one_pod(nodes.reason)) return {};
  for (const std::string& name : nodes.group.nodes()) {
    for (const StoredPod* stored : view.cluster.find_node(name)->pods) {
      const v1::Pod other = stored->object();
      if (!is_finished(other) && is_older_replica(other.metadata(), pod.metadata()))
        return describe_rollout(name, {qualified_name(other.metadata())}, pod);
    }
  }
  return {};
}

bool has_none_of(const std::string& resource, const ClusterNode& node) {
  return (is_extended(resource) || is_hugepages(resource)) && !node.node->allocatable[resource].positive();
}

// Of one resource on one node.
struct Holders {
  Holders(const NodeWithReport& host, const std::string& resource, const Pod& waiting) {
    std::multimap<Quantity, std::string, std::greater<>> by_amount;
    for (const StoredPod* stored : host.cluster_node->pods) {
      const auto pod = Pod::parse(stored->object());
      if (!pod || is_finished(*pod->object)) continue;
      const Quantity amount = pod_requests(*pod, host.capacity.minor)[resource];
      if (!amount.positive()) continue;
      by_amount.emplace(amount, qualified_name(pod->metadata()));
      if (is_older_replica(pod->metadata(), waiting.metadata())) {
        old_replicas.push_back(qualified_name(pod->metadata()));
      } else {
        held_by_others += amount;
      }
    }
    for (const auto& [amount, name] : by_amount) largest.push_back(fmt::format("{} ({})", name, amount.str()));
  }

  std::vector<std::string> largest;
  std::vector<std::string> old_replicas;
  Quantity held_by_others;
};

// What follows the count of the nodes that lack `resource`, and a fix where it is better than that for one node.
Explanation describe_holders(const ClusterView& view, const v1::Where::Group& group, const std::string& resource,
                             const Pod& pod) {
  if (std::ranges::all_of(view.cluster.nodes(),
                          [&](const ClusterNode* each) { return has_none_of(resource, *each); })) {
    return {fmt::format(" No node has any {}.", resource),
            is_hugepages(resource) ? "Set such huge pages aside on a node, or ask for a size that the nodes have."
                                   : fmt::format("Check the name, and that the device plugin for {} runs.", resource)};
  }
  Explanation text;
  for (const std::string& name : group.nodes()) {
    const NodeWithReport& host = *view.find(view.cluster.find_node(name));
    const Quantity all = host.cluster_node->node->allocatable[resource];
    const Quantity needed = pod_requests(pod, host.capacity.minor)[resource];
    if (needed > all) continue;
    const Holders holders(host, resource, pod);
    if (!holders.old_replicas.empty() && needed + holders.held_by_others <= all)
      return describe_rollout(name, holders.old_replicas, pod);
    if (text.message.empty() && !holders.largest.empty())
      text.message = fmt::format(" On {} it is held by {}.", name, join_some(holders.largest, 3));
  }
  return text;
}

void give_group(const ClusterView& view, const NodeGroup& nodes, const Pod& pod, const std::string& counted,
                Answer& answer) {
  const auto& [reason, group] = nodes;
  const std::string resource = lacking_resource(reason);
  Explanation more =
      resource.empty() ? describe_sole_holder(view, nodes, pod) : describe_holders(view, group, resource, pod);
  if (more.fix.empty() && group.has_fix())
    more.fix = group.nodes_size() > 1 ? fmt::format("For {}: {}", group.nodes(0), group.fix()) : group.fix();
  give_reason(answer, group.code(),
              counted + (only_extender_sees(reason) ? ", which only a scheduler with headroom-extender sees." : ".") +
                  more.message,
              more.fix);
}

// Where the claims were not read, the scheduler's own message still names one that is missing.
bool names_missing_claim(const PodToExplain& subject, Answer& answer) {
  for (const v1::Volume& volume : subject.pod.spec().volumes()) {
    const reason::Filtered why{reason::Filtered::By::kNoClaim, claim_name_of(subject.pod, volume)};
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
  const v1::PodSpec& spec = subject.pod.spec();
  if (!spec.scheduling_gates().empty()) {
    return give_reason(answer, "SchedulingGated",
                       fmt::format("The scheduling gate {} holds it.", spec.scheduling_gates(0).name()),
                       "Have the controller that set the gate remove it.");
  }
  if (!view.cluster.has_read("persistentvolumeclaims") && names_missing_claim(subject, answer)) return;
  const Pod pod = without_status(subject.pod);
  auto [where, groups] = find_places(view, pod, Origin::kPending, std::nullopt, {});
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
  // Nor was it meant for those that never had its device, if others have it.
  const auto could_ever_fit = [&](const NodeGroup& each) {
    const auto lacks = [resource = lacking_resource(each.reason)](const ClusterNode* node) {
      return has_none_of(resource, *node);
    };
    return std::ranges::all_of(view.cluster.nodes(), lacks) ||
           !std::ranges::all_of(each.group.nodes(), lacks,
                                [&](const auto& name) { return view.cluster.find_node(name); });
  };
  std::ranges::stable_partition(groups, could_ever_fit);
  for (const NodeGroup& each : groups) {
    const v1::Where::Group& group = each.group;
    const std::string counted = fmt::format("{} {} ({})", count_of(group.nodes_size(), "node"), group.message(),
                                            join_some({group.nodes().begin(), group.nodes().end()}, 3));
    if (group.verdict() == v1::Fit::UNKNOWN) answer.add_unknown("there is no verdict for " + counted);
    // While one node may take it, the others' reasons are not why it waits.
    if (where.verdict() != v1::Fit::UNKNOWN) give_group(view, each, pod, counted, answer);
  }
}

}  // namespace headroom

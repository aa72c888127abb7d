#include "cluster/drain/drain.h"

#include <algorithm>

#include "base/text.h"
#include "cluster/drain/plan.h"

namespace headroom {
namespace {

std::string kubectl_command(const DrainPlan& plan) {
  const auto any = [&](auto holds) {
    return std::ranges::any_of(plan.departures, [&](const Departure& each) { return holds(*each.pod.object); }) ||
           std::ranges::any_of(plan.terminating, holds);
  };
  std::string command = "kubectl drain";
  for (const ClusterNode* node : plan.nodes) command += " " + shell_word(node->name);
  if (plan.has_daemon_sets) command += " --ignore-daemonsets";
  if (any([](const v1::Pod& pod) {
        return is_vm_launcher(pod) || std::ranges::any_of(pod.spec().volumes(), &v1::Volume::has_empty_dir);
      }))
    command += " --delete-emptydir-data";
  if (any([](const v1::Pod& pod) { return controller_of(pod.metadata()) == nullptr; })) command += " --force";
  if (!plan.query.pod_selector.empty()) command += " --pod-selector " + shell_word(plan.query.pod_selector);
  if (plan.query.deletes) command += " --disable-eviction";
  if (plan.query.patience > 0s)
    command += fmt::format(" --skip-wait-for-delete-timeout {}", plan.query.patience.count());
  return command;
}

v1::Drain::Verdict drain_verdict(Verdict verdict) {
  return verdict == Verdict::kFits      ? v1::Drain::COMPLETES
         : verdict == Verdict::kUnknown ? v1::Drain::UNKNOWN
                                        : v1::Drain::BLOCKED;
}

int urgency_of(v1::Drain::Verdict verdict) {
  return verdict == v1::Drain::BLOCKED ? 2 : verdict == v1::Drain::UNKNOWN ? 1 : 0;
}

v1::Drain follow_drain(DrainPlan plan) {
  v1::Drain& answer = plan.answer;
  for (const ClusterNode* cluster_node : plan.nodes)
    answer.mutable_node()->append(answer.node().empty() ? "" : ",").append(cluster_node->name);
  Caveats& caveats = plan.caveats;
  for (const std::string& why : plan.cluster.unreadable) caveats.doubt(why);
  if (!plan.cluster.has_read("pods") && !caveats.doubted())
    caveats.doubt("no pods were listed, on this node or any other");
  if (plan.cluster.missing_pods) caveats.doubt(*plan.cluster.missing_pods);
  plan.cluster.note_unlisted("virtualmachineinstances", caveats);
  for (const std::string& note : plan.cluster.notes) caveats.aside(note);
  list_departures(plan);
  check_termination(plan);
  check_quotas(plan);
  check_throttling(plan);
  place_departures(plan);
  check_budgets(plan);

  caveats.write(answer);
  const bool readable = plan.cluster.unreadable.empty();
  answer.set_verdict(drain_verdict(conclude({readable && !answer.blockers().empty(), caveats.doubted()})));
  if (readable) answer.set_command(kubectl_command(plan));
  if (answer.verdict() == v1::Drain::COMPLETES) estimate_duration(plan);
  return std::move(answer);
}

}  // namespace

v1::Drain::Blocker& DrainPlan::block(const char* code, const std::string& subject, const std::string& message,
                                     const std::string& fix) {
  v1::Drain::Blocker& blocker = *answer.add_blockers();
  blocker.set_code(code);
  blocker.set_subject(subject);
  blocker.set_message(message);
  blocker.set_fix(fix);
  return blocker;
}

void DrainPlan::need(const char* resource) {
  if (cluster.unreadable.empty() && (!cluster.has_read(resource) || cluster.unlisted.contains(resource)))
    caveats.add(cluster.lacks(resource));
}

int DrainPlan::parallel_migrations() const {
  const auto& limits = cluster.kubevirt.settings().migrations();
  const std::int64_t outbound =
      limits.has_parallel_outbound_migrations_per_node() ? limits.parallel_outbound_migrations_per_node() : 2;
  const std::int64_t in_all =
      limits.has_parallel_migrations_per_cluster() ? limits.parallel_migrations_per_cluster() : 5;
  return static_cast<int>(std::clamp<std::int64_t>(std::min(outbound * std::ssize(nodes), in_all), 1, 1000));
}

v1::Drain check_drain(const ClusterView& view, const std::vector<const ClusterNode*>& nodes, const DrainQuery& query) {
  DrainWork work;
  return follow_drain({view, view.cluster, query, work, nodes});
}

Successors successors_of_lost(const Simulation& simulation, const ClusterNode& node) {
  DrainWork work;
  const DrainQuery query{.deletes = true};
  DrainPlan plan{simulation.view(), simulation.view().cluster, query, work, {&node}};
  list_departures(plan);
  Successors successors{.caveats = plan.caveats};
  for (Departure& each : plan.departures) {
    if (!simulation.is_present(*each.stored)) continue;
    if (each.successor) successors.pods.push_back(*std::move(each.successor));
    if (!each.successor) successors.ended.push_back(each.name);
  }
  return successors;
}

v1::Drains check_each_drain(const ClusterView& view, const std::vector<const ClusterNode*>& nodes,
                            const DrainQuery& query) {
  v1::Drains all;
  all.mutable_unknown()->Add(view.cluster.unreadable.begin(), view.cluster.unreadable.end());
  all.set_verdict(v1::Drain::UNKNOWN);
  if (!all.unknown().empty()) return all;
  DrainWork work;
  for (const ClusterNode* cluster_node : nodes) {
    v1::Drain drain = follow_drain({view, view.cluster, query, work, {cluster_node}});
    drain.clear_placements();
    all.add_drains()->CopyFrom(drain);
  }
  auto& drains = *all.mutable_drains();
  std::stable_sort(drains.pointer_begin(), drains.pointer_end(), [](const v1::Drain* left, const v1::Drain* right) {
    return urgency_of(left->verdict()) > urgency_of(right->verdict());
  });
  if (!drains.empty()) all.set_verdict(drains[0].verdict());
  return all;
}

}  // namespace headroom

// kubectl waits for every pod to be gone, by default without limit.
#include "base/units.h"
#include "cluster/drain/plan.h"

namespace headroom {
namespace {

void check_kubelet(DrainPlan& plan, const ClusterNode& cluster_node) {
  const v1::Condition* ready = find_condition(cluster_node.object().status().conditions(), "Ready");
  const bool waited_for = std::ranges::any_of(plan.departures, [&](const Departure& each) {
    return each.stored->cluster_node == &cluster_node && (plan.query.patience <= 0s || each.migrates());
  });
  const bool lingering = plan.query.patience <= 0s && std::ranges::any_of(plan.terminating, [&](const v1::Pod& each) {
                           return each.spec().node_name() == cluster_node.name;
                         });
  if (ready == nullptr || ready->status() == "True" || (!waited_for && !lingering)) return;
  if (ready->status() == "False")
    return plan.caveats.doubt(
        fmt::format("whether pods can stop or migrate on {}, which is not ready", cluster_node.name));
  plan.block("NodeUnreachable", cluster_node.name,
             "Its kubelet does not answer, so no pod there can stop and no VM can migrate.",
             "Bring the node back. If it is powered off, taint it node.kubernetes.io/out-of-service:NoExecute.");
}

// The deletion's timestamp is the end of the pod's grace period.
void check_terminating(DrainPlan& plan, const v1::Pod& pod) {
  constexpr Seconds kOverdue = 10min;
  const std::string name = qualified_name(pod.metadata());
  const std::string finalizers = join({pod.metadata().finalizers().begin(), pod.metadata().finalizers().end()});
  const auto due = parse_instant(pod.metadata().deletion_timestamp());
  if (!due || !plan.cluster.time) {
    if (!finalizers.empty())
      plan.caveats.doubt(
          fmt::format("for how long the finalizer {} has held {}: no Node has a heartbeat", finalizers, name));
    return;
  }
  if (*plan.cluster.time - *due < kOverdue) return;
  plan.block("StuckTerminating", name,
             fmt::format("It should have been gone {} ago{}, and kubectl waits for it.",
                         format_duration(*plan.cluster.time - *due),
                         finalizers.empty() ? "" : ", but has the finalizer " + finalizers),
             fmt::format("{} Or pass --skip-wait-for-delete-timeout.", finalizers.empty()
                                                                           ? "Find out why its kubelet cannot stop it."
                                                                           : "Repair the finalizer's controller."));
}

}  // namespace

void check_termination(DrainPlan& plan) {
  for (const ClusterNode* cluster_node : plan.nodes) check_kubelet(plan, *cluster_node);
  if (plan.query.patience > 0s) return;
  for (const v1::Pod& pod : plan.terminating) check_terminating(plan, pod);
}

}  // namespace headroom

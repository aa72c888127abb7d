// Longhorn keeps its budget on a node until each volume there has a healthy replica on another that is schedulable.
#include "cluster/drain/plan.h"

namespace headroom {

std::vector<std::string> last_longhorn_replicas(const DrainPlan& plan, std::string_view node) {
  const std::string& policy = plan.cluster.longhorn.drain_policy;
  const auto stays = [&](const ClusterNode* each) {
    return each != nullptr && !plan.drains(each) && !each->object().spec().unschedulable();
  };
  const bool moves_them = policy.starts_with("block-for-eviction") && std::ranges::any_of(plan.cluster.nodes(), stays);
  if (policy == "always-allow" || moves_them) return {};
  const auto must_be_kept = [&](const Longhorn::Replica& each) {
    return each.node == node && (each.was_healthy || each.failed) &&
           !(each.stopped && policy == "allow-if-replica-is-stopped");
  };
  const auto stays_healthy = [&](const Longhorn::Replica& each) {
    return each.was_healthy && !each.failed && stays(plan.cluster.find_node(each.node));
  };
  std::vector<std::string> volumes;
  for (const auto& [name, replicas] : plan.cluster.longhorn.volumes) {
    if (std::ranges::any_of(replicas, must_be_kept) && std::ranges::none_of(replicas, stays_healthy))
      volumes.push_back(name);
  }
  return volumes;
}

}  // namespace headroom

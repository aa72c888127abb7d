#include "cluster/fixes/budget.h"

#include "analysis/fixes/owner.h"
#include "base/units.h"

namespace headroom {
namespace {

// An operator would write its own budget back.
std::optional<Remedy> relax_budget(const Budget& budget, int needed) {
  const int left = budget.status().current_healthy() - needed;
  if (left < 1 || controller_of(budget.metadata()) != nullptr) return std::nullopt;
  const bool by_least = budget.spec().max_unavailable().empty();
  const char* field = by_least ? "minAvailable" : "maxUnavailable";
  const int value = by_least ? left : budget.status().expected_pods() - left;
  return Remedy{Disruption::kPolicy,
                fmt::format("Set {} of the budget {} to {}.", field, qualified_name(budget.metadata()), value),
                {patch_edit("PodDisruptionBudget", namespace_of(budget.metadata()), budget.metadata().name(),
                            JsonValue::array({operation("add", fmt::format("/spec/{}", field), value)}))},
                {fmt::format("Only {} may be left to serve.", count_of(left, "healthy pod"))}};
}

// A StatefulSet's new pod needs a volume and a role of its own, so only a Deployment is scaled.
std::optional<Remedy> add_replicas(const Budget& budget, int more, const v1::Pod& pod) {
  const auto owner = PodOwner::of(pod);
  if (!owner || owner->kind != "Deployment") return std::nullopt;
  const int replicas = budget.status().expected_pods();
  return Remedy{Disruption::kWorkload,
                fmt::format("Scale {} from {} to {} replicas.", owner->title(), replicas, replicas + more),
                {patch_edit(owner->kind, owner->ns, owner->name,
                            JsonValue::array({operation("test", "/spec/replicas", replicas),
                                              operation("replace", "/spec/replicas", replicas + more)}))},
                {"Cordon the node first, and wait until the new pods are ready.",
                 "The program must be one that can run more than once."}};
}

}  // namespace

std::vector<v1::Fix> fixes_for_budget(const Budget& budget, int needed, const v1::Pod& pod, const Simulation& drained) {
  constexpr int kMostAdded = 10;
  const int more = std::min(budget.status().desired_healthy() + needed - budget.status().current_healthy(), kMostAdded);
  return find_fixes({[&](const std::vector<v1::Edit>& edits) {
    Trial trial;
    if (edits.empty()) {
      for (const auto& each : {add_replicas(budget, more, pod), relax_budget(budget, needed)}) {
        if (each) trial.remedies.push_back(*each);
      }
      return trial;
    }
    Budget edited = budget;
    if (edits.front().kind() == "Deployment") {
      const Candidate replica(drained.view().cluster, pod, Origin::kSuccessor);
      Simulation simulation = drained;
      int placed = 0;
      while (placed < more && simulation.place(replica, Simulation::Strategy::kSpread, true).node != nullptr) ++placed;
      if (placed < more || !replica.single_node_claims.empty()) return trial;
      edited.mutable_status()->set_expected_pods(budget.status().expected_pods() + more);
      edited.mutable_status()->set_current_healthy(budget.status().current_healthy() + more);
    } else if (!apply_patch(edits.front(), edited)) {
      return trial;
    }
    count_disruptions(edited);
    trial.passes = edited.status().disruptions_allowed() >= needed;
    return trial;
  }});
}

}  // namespace headroom

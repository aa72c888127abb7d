// Do these workloads fit together, also after a loss of nodes? Pure.
#pragma once

#include "analysis/fixes/owner.h"
#include "cluster/placing.h"
#include "headroom/v1/planning.pb.h"
#include "model/rollout.h"

namespace headroom {

inline constexpr int kMostPlannedPods = 10'000;  // but for those of DaemonSets

struct NewWorkload {
  std::string kind;
  std::string name;
  Pod pod;
  std::optional<int> replicas;  // a DaemonSet has one for each of its nodes instead
  RolloutStrategy strategy;
  std::set<std::string> unchanged;  // the names of its running pods that have this very template
  std::optional<PodOwner> owner;
};

struct PlanQuery {
  int lose = 0;
  std::string lose_label;
  OnProgress progress;
  Caveats caveats;  // of the files
};

v1::Plan check_plan(const ClusterView& view, const std::vector<NewWorkload>& workloads, const PlanQuery& query);

}  // namespace headroom

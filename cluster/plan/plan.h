// Do these workloads fit together, also after a loss of nodes? Pure.
#pragma once

#include <functional>

#include "cluster/view.h"
#include "headroom/v1/planning.pb.h"

namespace headroom {

inline constexpr int kMostPlannedPods = 10'000;  // but for those of DaemonSets

struct NewWorkload {
  std::string kind;
  Pod pod;
  int replicas = 1;  // a DaemonSet has one for each of its nodes instead
};

struct PlanQuery {
  int lose = 0;
  std::string lose_label;
  std::function<void(const std::string&)> progress = [](const std::string&) {};
  std::vector<std::string> not_modelled;  // objects of the files that seem to run pods of their own
};

v1::Plan check_plan(const ClusterView& view, const std::vector<NewWorkload>& workloads, const PlanQuery& query);

}  // namespace headroom

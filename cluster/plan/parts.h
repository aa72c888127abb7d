// The parts of a plan. Internal to this folder.
#pragma once

#include "cluster/plan/plan.h"

namespace headroom {

using Obstacles = google::protobuf::RepeatedPtrField<v1::Plan::Obstacle>;

// What applying a workload does to the pods that it has already.
struct Rollout {
  int running() const { return static_cast<int>(kept.size() + removed_first.size() + replaced.size()); }

  int replicas = 0;
  std::vector<const StoredPod*> kept;
  std::vector<const StoredPod*> removed_first;
  std::vector<const StoredPod*> replaced;  // each goes once a new pod has a place
};

// The cluster's pods by workload. A namespace is decoded when it is first asked about.
class RunningPods {
 public:
  explicit RunningPods(const Cluster& cluster) : cluster_(cluster) {}

  // `nodes` is a DaemonSet's, and loses those whose pod is kept.
  Rollout roll_out(const NewWorkload& workload, std::optional<std::vector<const NodeWithReport*>>& nodes);

 private:
  using Named = std::pair<std::string, const StoredPod*>;
  const std::vector<Named>& pods_of(const NewWorkload& workload);

  const Cluster& cluster_;
  std::map<std::string, std::map<std::string, std::vector<Named>>> by_namespace_;  // and then by "kind/name"
};

// Each workload takes its share of the quotas in the order of the files.
class QuotaLedger {
 public:
  explicit QuotaLedger(const Cluster& cluster) : cluster_(cluster) {}

  // How many of `wanted` new pods the API server would create.
  int admit(const Pod& pod, int wanted, const Rollout& rollout, Obstacles& obstacles);
  // For the first quota that is too small, with room for every workload so far.
  std::vector<v1::Fix> fixes() const;

 private:
  struct Line {
    Quantity used;
    Quantity refused;  // by pods that did not get in
    Quantity peak;     // had they all
  };

  const Cluster& cluster_;
  std::map<std::pair<const Quota*, std::string>, Line> lines_;
};

void describe_obstacles(const Placing::Outcome& outcome, Obstacles& obstacles);

// Fills `loss`, and adds to the warnings and the caveats.
void find_worst_loss(const Placing& placed, const std::vector<Replicas>& all, const PlanQuery& query, Caveats& caveats,
                     v1::Plan& plan);

}  // namespace headroom

// One drain, shared by its checks. Internal to this folder.
#pragma once

#include "cluster/drain/drain.h"
#include "cluster/placing.h"

namespace headroom {

// A pod that the drain evicts.
struct Departure {
  enum class EvictionOutcome {
    kRecreated,  // an ordinary pod, or a VM that is shut down and started again
    kMigrates,
    kMigrating,  // its target pod has a node already
    kEnds,       // nothing takes its place on another node
    kStuck,      // a VM that refuses for ever
  };

  bool migrates() const { return outcome == EvictionOutcome::kMigrates || outcome == EvictionOutcome::kMigrating; }
  // The migration's target pod has yet to pass the quotas.
  bool needs_launcher() const { return outcome == EvictionOutcome::kMigrates && !charged; }

  const StoredPod* stored = nullptr;
  Pod pod;
  std::string name;
  EvictionOutcome outcome = EvictionOutcome::kRecreated;
  const Vm* vm = nullptr;
  bool charged = false;   // its VM has a second pod already
  bool stranded = false;  // no node takes its successor
  std::optional<Candidate> successor;
  const StoredPod* target = nullptr;  // of a migration away from here that has begun
  std::optional<Pod> attachment;      // a second pod that is still to come, for hot-plugged disks
  std::optional<Claim> state_claim;   // likewise a second claim, for its TPM or EFI
};

// What the drains of one question share.
struct DrainWork {
  FilterCache filters;
  int searches_left = 5;  // for witnesses and fixes, which look at every node
};

struct DrainPlan {
  v1::Drain::Blocker& block(const char* code, const std::string& subject, const std::string& message,
                            const std::string& fix);
  // Adds the caveat if that resource was not read.
  void need(const char* resource);
  int parallel_migrations() const;
  bool drains(const ClusterNode* cluster_node) const { return std::ranges::count(nodes, cluster_node) > 0; }

  const ClusterView& view;
  const Cluster& cluster;
  const DrainQuery& query;
  DrainWork& work;
  std::vector<const ClusterNode*> nodes;
  std::vector<Departure> departures;
  std::vector<v1::Pod> terminating;
  std::set<const StoredPod*> superseded;  // the sources of migrations onto these nodes
  bool has_daemon_sets = false;
  std::optional<Simulation> afterwards;  // once the pods have moved
  Caveats caveats;
  v1::Drain answer;
};

// Fills `departures`, and finds NotMigratable.
void list_departures(DrainPlan& plan);
// The pod that takes a departure's place. `unsized` gains a VM whose disks cannot be told.
void derive_successor(DrainPlan& plan, Departure& departure, std::vector<std::string>& unsized);
// What else a VM's next pod needs: `attachment` and `state_claim`.
void derive_companions(const Cluster& cluster, Departure& departure);
// The volumes of which a drained node has the last healthy replica, so that Longhorn keeps its budget there.
std::vector<std::string> last_longhorn_replicas(const DrainPlan& plan, std::string_view node);
// Finds NodeUnreachable and StuckTerminating.
void check_termination(DrainPlan& plan);
// Checks LimitRanges too.
void check_quotas(DrainPlan& plan);
// After the placing, since a replacement that stays Pending uses its budget up.
void check_budgets(DrainPlan& plan);
void check_throttling(DrainPlan& plan);
// Fills `placements`, and finds NoTarget.
void place_departures(DrainPlan& plan);
void estimate_duration(DrainPlan& plan);

}  // namespace headroom

// One drain, shared by its checks. Internal to this folder.
#pragma once

#include <vector>

#include "analysis/cluster/drain.h"
#include "model/resources.h"

namespace headroom {

// For what was checked as it was read.
inline ResourceList amounts_of(const StringMap& quantities) {
  ResourceList amounts;
  static_cast<void>(amounts.read("", quantities));
  return amounts;
}
inline Pod view_of(const v1::Pod& pod) { return *Pod::view(Pod::view(pod) ? pod : v1::Pod::default_instance()); }

// A pod that the drain evicts.
struct Departure {
  enum class Way {
    kRecreated,  // an ordinary pod
    kMigrates,
    kMigrating,  // its target pod exists already
    kStops,      // a VM that is shut down
    kStuck,      // a VM that refuses for ever
  };

  bool needs_target() const { return way == Way::kRecreated || way == Way::kMigrates; }

  const v1::Pod* pod = nullptr;
  std::string name;
  Way way = Way::kRecreated;
  const internal::v1::VirtualMachineInstance* vm = nullptr;
  bool target_waits = false;  // a migration's target pod exists, and so is charged, but has no node yet
  v1::Pod successor;          // the pod that takes its place, with the namespace's defaults
};

struct DrainPlan {
  v1::Drain::Blocker& block(const char* code, const std::string& subject, const std::string& message,
                            const std::string& fix);
  const internal::v1::KubeVirt& kubevirt() const;
  int parallel_migrations() const;

  const internal::v1::Cluster& cluster;
  const DrainQuery& query;
  int minor = 0;  // of Kubernetes
  std::vector<Departure> departures;
  v1::Drain answer;
};

// Fills `departures`, and finds NotMigratable.
void list_departures(DrainPlan& plan);
// Gives each successor its LimitRange defaults, and blocks the migrations that LimitRanges refuse.
void apply_limit_ranges(DrainPlan& plan);
void check_quotas(DrainPlan& plan);
void check_budgets(DrainPlan& plan);
void check_throttling(DrainPlan& plan);
// Fills `placements`, and finds NoTarget.
void place_departures(DrainPlan& plan);

}  // namespace headroom

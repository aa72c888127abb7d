// How long a drain takes, roughly.
#include <cmath>

#include "base/units.h"
#include "cluster/drain/plan.h"
#include "model/selectors.h"

namespace headroom {
namespace {

// The policy that names the most of the VM's labels, and then of its namespace's.
const std::string& bandwidth_of(const Cluster& cluster, const Vm& vm) {
  const std::string* bandwidth = &cluster.kubevirt.settings().migrations().bandwidth_per_migration();
  const StringMap& ns = cluster.ns(namespace_of(vm.object.metadata())).labels;
  std::pair<std::size_t, std::size_t> best;
  for (const internal::v1::MigrationPolicy& policy : cluster.migration_policies) {
    const auto& selectors = policy.spec().selectors();
    const std::pair detail(selectors.virtual_machine_instance_selector().size(), selectors.namespace_selector().size());
    if (detail <= best || policy.spec().bandwidth_per_migration().empty() ||
        !has_all_labels(selectors.virtual_machine_instance_selector(), vm.object.metadata().labels()) ||
        !has_all_labels(selectors.namespace_selector(), ns))
      continue;
    best = detail;
    bandwidth = &policy.spec().bandwidth_per_migration();
  }
  return *bandwidth;
}

double bytes_to_copy(const DrainPlan& plan, const Departure& departure) {
  Quantity bytes;
  for (const auto& [resource, amount] : pod_requests(departure.pod, kAssumedKubernetesMinor)) {
    if (resource == kMemory || is_hugepages(resource)) bytes += amount;
  }
  if (const auto& report = plan.view.find(departure.stored->cluster_node)->report) {
    for (const v1::NodeSummary::VmDisk& disk : report->vm_disks()) {
      if (disk.pod() == departure.name) bytes += Quantity::from_value(disk.actual_bytes());
    }
  }
  return static_cast<double>(bytes.value());
}

// Other nodes' migrations take the cluster's slots too.
int free_slots(const DrainPlan& plan) {
  const auto& limits = plan.cluster.kubevirt.settings().migrations();
  std::int64_t slots = limits.has_parallel_migrations_per_cluster() ? limits.parallel_migrations_per_cluster() : 5;
  slots -= std::ranges::count_if(plan.cluster.vms, [&](const auto& each) {
    return !each.second.migrating_to().empty() &&
           !plan.drains(plan.cluster.find_node(each.second.object.status().node_name()));
  });
  return static_cast<int>(std::clamp<std::int64_t>(slots, 1, plan.parallel_migrations()));
}

}  // namespace

void estimate_duration(DrainPlan& plan) {
  constexpr double kPodSeconds = 30;
  constexpr std::int64_t kAssumedBytesPerSecond = 512 * kMiB;
  plan.answer.set_duration_seconds(plan.departures.empty() ? 0 : kPodSeconds);
  if (std::ranges::none_of(plan.departures, &Departure::migrates)) return;
  std::vector<double> slots(static_cast<std::size_t>(free_slots(plan)));
  std::set<std::string> speeds;
  for (const Departure& departure : plan.departures) {
    if (!departure.migrates()) continue;
    const Quantity limit = Quantity::parse(bandwidth_of(plan.cluster, *departure.vm)).value_or(Quantity());
    const std::int64_t speed = limit.positive() ? limit.value() : kAssumedBytesPerSecond;
    speeds.insert(format_bytes(speed) + "/s");
    *std::ranges::min_element(slots) += kPodSeconds + bytes_to_copy(plan, departure) / static_cast<double>(speed);
  }
  plan.answer.set_duration_seconds(std::ceil(std::ranges::max(slots)));
  plan.answer.add_assumptions(
      fmt::format("Duration: {} at a time, each taking {} to start and copying its memory and local disks once at {}.",
                  count_of(std::ssize(slots), "migration"), format_duration(Seconds(kPodSeconds)),
                  join({speeds.begin(), speeds.end()}, " or ")));
}

}  // namespace headroom

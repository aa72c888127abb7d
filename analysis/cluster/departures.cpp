// Which pods a drain evicts, and how each one leaves.
#include <algorithm>
#include <set>

#include "analysis/cluster/plan.h"
#include "base/text.h"
#include "model/pod.h"
#include "model/selectors.h"

namespace headroom {
namespace {

using Vm = internal::v1::VirtualMachineInstance;

// "namespace/name" of the VM that a launcher pod runs.
std::string vm_name_of(const v1::Pod& pod) {
  const v1::OwnerReference* owner = controller_of(pod.metadata());
  const bool owned = owner != nullptr && owner->kind() == "VirtualMachineInstance";
  return fmt::format("{}/{}", namespace_of(pod.metadata()),
                     owned ? owner->name() : lookup(pod.metadata().annotations(), "kubevirt.io/domain"));
}

bool is_left_alone(const v1::Pod& pod) {
  const v1::OwnerReference* owner = controller_of(pod.metadata());
  const bool follows_its_vm = lookup(pod.metadata().labels(), "kubevirt.io") == "hotplug-disk";
  return is_finished(pod) || is_static(pod) || !pod.metadata().deletion_timestamp().empty() || follows_its_vm ||
         (owner != nullptr && owner->kind() == "DaemonSet");
}

Departure::Way way_of_vm(DrainPlan& plan, const Vm& vm) {
  const std::string name = qualified_name(vm.metadata());
  const std::string& strategy = vm.spec().eviction_strategy().empty()
                                    ? plan.kubevirt().spec().configuration().eviction_strategy()
                                    : vm.spec().eviction_strategy();
  if (strategy == "External") {
    plan.block("NotMigratable", name,
               "Its eviction strategy is External: evictions are refused until another controller moves it.",
               "Have that controller move or stop the VM first, or set evictionStrategy: LiveMigrate.");
    return Departure::Way::kStuck;
  }
  const bool migratable = condition_holds(vm.status().conditions(), "LiveMigratable");
  if (migratable && strategy.starts_with("LiveMigrate")) return Departure::Way::kMigrates;
  if (strategy != "LiveMigrate") {
    plan.answer.add_warnings(
        fmt::format("VM {} will be shut down: {}.", name,
                    strategy.starts_with("LiveMigrate") ? "it cannot be migrated" : "its eviction strategy is None"));
    return Departure::Way::kStops;
  }
  const v1::Condition* condition = find_condition(vm.status().conditions(), "LiveMigratable");
  const std::string why = condition == nullptr || condition->reason().empty() ? "" : " (" + condition->reason() + ")";
  plan.block(
      "NotMigratable", name,
      fmt::format("Its eviction strategy is LiveMigrate, but it cannot be migrated{}: evictions are refused for ever.",
                  why),
      "Stop the VM first, or set evictionStrategy: LiveMigrateIfPossible so that the drain shuts it down.");
  return Departure::Way::kStuck;
}

}  // namespace

void list_departures(DrainPlan& plan) {
  std::map<std::string, const Vm*> vms;
  for (const Vm& vm : plan.cluster.vms()) vms[qualified_name(vm.metadata())] = &vm;
  std::set<std::string> with_pod_elsewhere;
  std::set<std::string> with_waiting_pod;
  std::set<std::string> with_pod_here;
  for (const v1::Pod& pod : plan.cluster.pods()) {
    if (!is_vm_launcher(pod)) continue;
    const std::string& node = pod.spec().node_name();
    if (node == plan.query.node) {
      with_pod_here.insert(vm_name_of(pod));
    } else if (!is_left_alone(pod)) {
      (node.empty() ? with_waiting_pod : with_pod_elsewhere).insert(vm_name_of(pod));
    }
  }
  for (const auto& [name, vm] : vms) {
    if (vm->status().node_name() != plan.query.node || with_pod_here.contains(name)) continue;
    // One that has stopped outlives its pod.
    if (!plan.cluster.pods().empty() && !condition_holds(vm->status().conditions(), "Ready")) continue;
    plan.answer.add_unknown(fmt::format("VM {} runs on this node, but its virt-launcher pod was not read", name));
  }

  std::vector<std::string> unowned;
  for (const v1::Pod& pod : plan.cluster.pods()) {
    if (pod.spec().node_name() != plan.query.node || is_left_alone(pod) ||
        !selects(plan.query.pods, pod.metadata().labels()))
      continue;
    if (const auto parsed = Pod::view(pod); !parsed) {
      plan.answer.add_unknown(parsed.error().message);
      continue;
    }
    Departure departure{.pod = &pod, .name = qualified_name(pod.metadata()), .successor = pod};
    departure.successor.clear_status();
    if (is_vm_launcher(pod)) {
      const auto vm = vms.find(vm_name_of(pod));
      if (vm == vms.end()) {
        plan.answer.add_unknown(fmt::format(
            "the VirtualMachineInstance of {} was not read, so its eviction strategy is unknown", departure.name));
        continue;
      }
      // The VM runs elsewhere: this is the target of a migration, or what one left behind.
      if (const std::string& at = vm->second->status().node_name(); !at.empty() && at != plan.query.node) continue;
      departure.vm = vm->second;
      departure.way = way_of_vm(plan, *departure.vm);
      departure.target_waits = with_waiting_pod.contains(vm->first);
      if (departure.way == Departure::Way::kMigrates && with_pod_elsewhere.contains(vm->first))
        departure.way = Departure::Way::kMigrating;
    } else if (controller_of(pod.metadata()) == nullptr) {
      unowned.push_back(departure.name);
    }
    plan.departures.push_back(std::move(departure));
  }
  if (!unowned.empty()) {
    plan.answer.add_warnings(
        fmt::format("No controller recreates {}: kubectl drain needs --force.", join_some(unowned, 5)));
  }
}

}  // namespace headroom

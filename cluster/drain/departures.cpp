// Which pods a drain evicts, and how each one leaves.
#include "cluster/drain/plan.h"
#include "model/releases.h"
#include "model/selectors.h"

namespace headroom {
namespace {

using EvictionOutcome = Departure::EvictionOutcome;

// From release 1.34 kubectl evicts the pods of other groups' DaemonSets.
bool is_daemon(const v1::Pod& pod, int minor) {
  const v1::OwnerReference* owner = controller_of(pod.metadata());
  return owner != nullptr && owner->kind() == "DaemonSet" &&
         (minor < since::kDrainEvictsOtherDaemonSets || owner->api_version().empty() ||
          owner->api_version() == "apps/v1");
}

EvictionOutcome shut_down(DrainPlan& plan, const Vm& vm, const char* why) {
  const std::string name = qualified_name(vm.object.metadata());
  const v1::OwnerReference* owner = controller_of(vm.object.metadata());
  const auto strategy = plan.cluster.run_strategies.find(name);
  const bool restarts = strategy == plan.cluster.run_strategies.end()
                            ? owner != nullptr
                            : strategy->second == "Always" || strategy->second == "RerunOnFailure";
  plan.answer.add_warnings(
      fmt::format("VM {} will be shut down{}: {}.", name, restarts ? " and started elsewhere" : "", why));
  return restarts ? EvictionOutcome::kRecreated : EvictionOutcome::kEnds;
}

EvictionOutcome outcome_for_vm(DrainPlan& plan, const Vm& vm) {
  if (plan.query.deletes) return shut_down(plan, vm, "--disable-eviction deletes its pod");
  const std::string name = qualified_name(vm.object.metadata());
  const std::string& strategy = vm.spec().eviction_strategy().empty()
                                    ? plan.cluster.kubevirt.settings().eviction_strategy()
                                    : vm.spec().eviction_strategy();
  if (strategy == "External") {
    plan.block("NotMigratable", name,
               "Its eviction strategy is External: evictions are refused until another controller moves it.",
               "Have that controller move or stop the VM first, or set evictionStrategy: LiveMigrate.");
    return EvictionOutcome::kStuck;
  }
  if (!strategy.starts_with("LiveMigrate")) return shut_down(plan, vm, "its eviction strategy is None");
  const v1::Condition* condition = find_condition(vm.object.status().conditions(), "LiveMigratable");
  if (condition != nullptr && condition->status() == "True") return EvictionOutcome::kMigrates;
  if (strategy != "LiveMigrate") return shut_down(plan, vm, "it cannot be migrated");
  const std::string why = condition == nullptr || condition->reason().empty() ? "" : " (" + condition->reason() + ")";
  plan.block(
      "NotMigratable", name,
      fmt::format("Its eviction strategy is LiveMigrate, but it cannot be migrated{}: evictions are refused for ever.",
                  why),
      "Stop the VM first, or set evictionStrategy: LiveMigrateIfPossible so that the drain shuts it down.");
  return EvictionOutcome::kStuck;
}

// False if the pod runs no VM that has to leave.
bool follow_vm(DrainPlan& plan, Departure& departure) {
  const auto found = plan.cluster.vms.find(vm_name_of(*departure.pod.object));
  if (found == plan.cluster.vms.end()) {
    plan.caveats.doubt(fmt::format("the VirtualMachineInstance of {} was not read, so its eviction strategy is unknown",
                                   departure.name));
    return false;
  }
  const Vm& vm = found->second;
  const ClusterNode* here = departure.stored->cluster_node;
  const std::string& at = vm.object.status().node_name();
  const bool arrives = !at.empty() && at != here->name;
  if (arrives && vm.migrating_to() != here->name) return false;  // what a migration left behind
  departure.vm = &vm;
  departure.outcome = outcome_for_vm(plan, vm);
  for (const StoredPod* other : plan.cluster.launchers_of(found->first)) {
    if (other->cluster_node == here || other->terminating) continue;
    departure.charged = true;
    if (arrives) plan.superseded.insert(other);
    if (!arrives) departure.target = other;
    if (!arrives && other->cluster_node != nullptr && departure.outcome == EvictionOutcome::kMigrates)
      departure.outcome = EvictionOutcome::kMigrating;
  }
  if (arrives)
    plan.answer.add_warnings(
        fmt::format("VM {} is migrating onto {}, and has to leave again.", found->first, here->name));
  return true;
}

void find_podless_vms(DrainPlan& plan, const ClusterNode& cluster_node) {
  for (const auto& [name, vm] : plan.cluster.vms) {
    if (vm.object.status().node_name() != cluster_node.name ||
        std::ranges::count(plan.cluster.launchers_of(name), &cluster_node, &StoredPod::cluster_node) > 0)
      continue;
    // One that has stopped outlives its pod.
    if (!plan.cluster.has_read("pods") || condition_holds(vm.object.status().conditions(), "Ready"))
      plan.caveats.doubt(fmt::format("VM {} runs on this node, but its virt-launcher pod was not read", name));
  }
}

void add_departure(DrainPlan& plan, const StoredPod& stored) {
  v1::Pod object = stored.object();
  if (is_static(object) || !selects(plan.query.pods, object.metadata().labels())) return;
  if (is_daemon(object, stored.cluster_node->node->minor)) {
    plan.has_daemon_sets = true;
    return;
  }
  if (stored.terminating) return plan.terminating.push_back(std::move(object));
  if (lookup(object.metadata().labels(), "kubevirt.io") == "hotplug-disk") return;  // it follows its VM
  auto pod = Pod::parse(std::move(object));
  if (!pod) return plan.caveats.doubt(pod.error().message);
  Departure departure{&stored, *pod, qualified_name(pod->metadata())};
  if (!is_vm_launcher(*pod->object) || follow_vm(plan, departure)) plan.departures.push_back(std::move(departure));
}

// Longhorn binds these to their node itself.
bool is_nodes_own(const Departure& departure) {
  return has_key(departure.pod.metadata().labels(), "longhorn.io/node") &&
         lookup(departure.pod.metadata().labels(), "longhorn.io/component") == "instance-manager";
}

}  // namespace

void list_departures(DrainPlan& plan) {
  for (const ClusterNode* cluster_node : plan.nodes) {
    find_podless_vms(plan, *cluster_node);
    for (const StoredPod* stored : cluster_node->pods) add_departure(plan, *stored);
  }
  std::vector<std::string> unowned;
  std::vector<std::string> tied;
  std::vector<std::string> unsized;
  for (Departure& each : plan.departures) {
    if (each.vm == nullptr && controller_of(each.pod.metadata()) == nullptr) {
      unowned.push_back(each.name);
      each.outcome = EvictionOutcome::kEnds;
    }
    if (each.vm != nullptr) derive_companions(plan.cluster, each);
    if (each.outcome != EvictionOutcome::kRecreated && each.outcome != EvictionOutcome::kMigrates) continue;
    derive_successor(plan, each, unsized);
    if (each.outcome == EvictionOutcome::kMigrates ||
        !(is_nodes_own(each) || each.successor->is_tied_to(*each.stored->cluster_node, plan.cluster)))
      continue;
    tied.push_back(each.name);
    each.outcome = EvictionOutcome::kEnds;
    each.successor.reset();
  }
  if (!unowned.empty())
    plan.answer.add_warnings(
        fmt::format("No controller recreates {}: kubectl drain needs --force.", join_some(unowned, 5)));
  if (!tied.empty())
    plan.answer.add_warnings(
        fmt::format("Tied to this host, and down until it is uncordoned: {}.", join_some(tied, 5)));
  if (!unsized.empty()) {
    plan.caveats.add(
        Caveat::assumed("the VMs' local disks fit",
                        fmt::format("the size of the containerDisk and ephemeral volumes of {}: no agent reports it",
                                    join_some(unsized, 3))));
  }
}

}  // namespace headroom

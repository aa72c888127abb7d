#include "analysis/drain/target.h"

#include <algorithm>

#include "model/pod.h"
#include "model/selectors.h"
#include "model/threshold.h"

namespace headroom {
namespace {

// The annotation has counts, not ids. Any machine with those counts admits the same pods.
CpuPool pool_like(const v1::NodeSummary::Cpu& cpu) {
  const int threads = std::max(cpu.cpus_per_core(), 1);
  v1::Topology topology;
  CpuSet reserved;
  CpuSet free;
  for (const v1::NodeSummary::Numa& numa : cpu.numa()) {
    const int first = topology.cpus_size();
    int siblings = threads > 1 ? numa.reserved_siblings() : 0;
    const int first_whole = numa.cpus() - (numa.free_cpus() - siblings);
    for (int i = 0; i < numa.cpus(); ++i) {
      v1::Topology::Cpu& each = *topology.add_cpus();
      each.set_id(first + i);
      each.set_core(first + i - i % threads);
      each.set_numa_node(numa.id());
      each.set_socket(numa.id());
      each.set_l3(numa.id());
      if (i >= first_whole) {
        free.add(each.id());
      } else if (siblings > 0) {
        (i % threads == 0 ? reserved : free).add(each.id());
        siblings -= i % threads == 0 ? 0 : 1;
      }
    }
  }
  CpuPolicy policy;
  policy.is_static = true;
  policy.full_pcpus_only = cpu.full_pcpus_only();
  policy.topology_policy = cpu.topology_policy().empty() ? "none" : cpu.topology_policy();
  policy.pod_scope = cpu.topology_scope() == "pod";
  return {Machine(topology), policy, reserved, free};
}

}  // namespace

Target::Target(const v1::Node& node, const v1::NodeSummary* report)
    : node_(&node), report_(report), allocatable_(node.status().allocatable()) {}

std::optional<std::string> Target::scheduler_refusal(const Demand& demand) const {
  const v1::Pod& pod = demand.departure->successor;
  v1::Taint cordon;
  cordon.set_key("node.kubernetes.io/unschedulable");
  cordon.set_effect("NoSchedule");
  if (node_->spec().unschedulable() && !tolerates(pod, cordon)) return "cordoned";
  const v1::Condition* ready = find_condition(node_->status().conditions(), "Ready");
  if (ready != nullptr && ready->status() != "True") return "not ready";
  if (!matches_node(pod, *node_)) return "outside its nodeSelector or node affinity";
  // KubeVirt renders every target pod with this selector.
  if (demand.departure->vm != nullptr && lookup(node_->metadata().labels(), "kubevirt.io/schedulable") == "false")
    return "that KubeVirt marks as not schedulable";
  for (const v1::Taint& taint : node_->spec().taints()) {
    if (taint.effect() != "PreferNoSchedule" && !tolerates(pod, taint)) return "with the taint " + taint.key();
  }
  if (condition_holds(node_->status().conditions(), "DiskPressure") && !is_critical(pod)) return "under disk pressure";
  for (const auto& [resource, request] : demand.requests) {
    // Every real Node has these two, so a file that leaves them out sets no limit.
    if (!allocatable_.has(resource) && (resource == kPods || resource == kEphemeralStorage)) continue;
    if (request.positive() && request > allocatable_[resource] - requested_[resource])
      return "with too little " + resource;
  }
  return std::nullopt;
}

std::optional<std::string> Target::agent_refusal(const Demand& demand) const {
  if (!demand.exclusive.empty() && report_->cpu().policy() == "static" && !report_->cpu().numa().empty()) {
    if (!pool_) pool_ = pool_like(report_->cpu());
    if (const auto rejection = pool_->admit(demand.exclusive).rejection)
      return "whose kubelet would answer " + rejection->code;
  }
  if (demand.departure->vm == nullptr) return std::nullopt;
  if (std::ranges::any_of(report_->forecasts(), [](const auto& each) { return is_disk_signal(each.signal()); })) {
    return "with disk pressure forecast";
  }
  const v1::NodeSummary::Storage& storage = report_->storage();
  const Quantity room = Quantity::from_value(storage.writable_bytes() - storage.promised_bytes()) - disk_taken_;
  if (storage.has_writable_bytes() && demand.disk_bytes > 0 && Quantity::from_value(demand.disk_bytes) > room) {
    return "whose disk would reach an eviction threshold";
  }
  return std::nullopt;
}

std::optional<std::string> Target::refusal(const Demand& demand) const {
  auto reason = scheduler_refusal(demand);
  return reason || report_ == nullptr ? reason : agent_refusal(demand);
}

void Target::take(const Demand& demand) {
  charge(demand.requests);
  disk_taken_ += Quantity::from_value(demand.disk_bytes);
  if (pool_) pool_->free = pool_->admit(demand.exclusive).free_after;
}

double Target::free_share() const {
  double share = 0;
  for (const std::string_view resource : {kCpu, kMemory}) {
    const auto all = static_cast<double>(allocatable_[resource].millis());
    if (all > 0) share += 1 - static_cast<double>(requested_[resource].millis()) / all;
  }
  return share;
}

}  // namespace headroom

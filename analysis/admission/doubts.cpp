#include "analysis/admission/attempt.h"
#include "analysis/admission/cpu_pick.h"
#include "model/names.h"
#include "model/requests.h"

namespace headroom {
namespace {

FitReason not_modelled(const std::string& what) { return {"NotModelled", what + ", which Headroom does not model"}; }

// Extended resources that are known to be no devices, or devices without a NUMA node.
bool lacks_locality(std::string_view resource) {
  return resource.starts_with("devices.kubevirt.io/") || resource.ends_with(".workload.openshift.io/cores") ||
         resource.starts_with("workload.openshift.io/") || resource == kExclusiveCpusResource;
}

}  // namespace

FitReasons failed_sources(const Attempt& attempt) {
  FitReasons reasons;
  for (const char* name : {source::kTopology, source::kKubelet, source::kPodList, source::kNode}) {
    if (const v1::Source* failed = failed_source(attempt.node.snapshot.sources(), name)) {
      reasons.push_back({"SourceFailed", fmt::format("{} could not be read: {}", name, failed->detail())});
    }
  }
  if (reasons.empty() && !attempt.needs.empty() && attempt.node.machine && !attempt.node.pool) {
    reasons.push_back({"SourceFailed", "the CPU checkpoint could not be read"});
  }
  return reasons;
}

FitReasons unmodelled_choices(const Attempt& attempt) {
  if (!attempt.node.pool || !attempt.node.pool->policy.is_static) return {};
  const CpuPolicy& policy = attempt.node.pool->policy;
  const Machine& machine = attempt.node.pool->machine;
  const auto& gates = attempt.node.config().feature_gates();
  const auto gate = gates.find("PodLevelResourceManagers");
  FitReasons reasons;
  if (gate != gates.end() && gate->second && has_pod_level_resources(attempt.pod)) {
    reasons.push_back(not_modelled("the feature gate PodLevelResourceManagers is on"));
  }
  if (attempt.needs.empty()) return reasons;
  for (const std::string& option : policy.unknown_options)
    reasons.push_back(not_modelled("the option " + option + " is set"));
  if (!policy.topology_rejects()) return reasons;
  const bool misaligned = attempt.cpus.rejection && attempt.cpus.rejection->code == kTopologyAffinityError;
  // These change which CPUs one container gets, and so what is left for the next.
  const bool order_matters = attempt.needs.size() > 1 && !policy.pod_scope;
  if (policy.align_by_socket && machine.numa_nodes.size() > machine.sockets.size() && (misaligned || order_matters)) {
    reasons.push_back(not_modelled("align-by-socket widens the preferred NUMA hints"));
  }
  if (order_matters && policy.topology_policy == "restricted" && policy.prefer_closest_numa &&
      machine.numa_nodes.size() > 2) {
    reasons.push_back(not_modelled("prefer-closest-numa-nodes weighs NUMA distances"));
  }
  if (order_matters && policy.across_numa && machine.numa_nodes.size() > kMostNumaNodesToSpread) {
    reasons.push_back(not_modelled("distribute-cpus-across-numa spreads over more than 8 NUMA nodes"));
  }
  return reasons;
}

FitReasons unmodelled_vetoes(const Attempt& attempt) {
  const NodeState& node = attempt.node;
  FitReasons reasons;
  if (!attempt.pod.spec().resource_claims().empty()) reasons.push_back(not_modelled("it claims dynamic resources"));
  if (node.machine && node.machine->numa_nodes.size() < 2) return reasons;
  if (node.config().memory_manager_policy() == "Static" && qos_of(attempt.pod) == Qos::kGuaranteed) {
    reasons.push_back(not_modelled("the Memory Manager's Static policy places its memory by NUMA node"));
  }
  if (!CpuPolicy(node.config(), false).topology_rejects()) return reasons;
  for (const auto& [resource, amount] : attempt.requests) {
    const bool ignored = node.snapshot.has_node() && !node.allocatable.has(resource);
    if (!is_extended(resource) || lacks_locality(resource) || !amount.positive() || ignored) continue;
    reasons.push_back(not_modelled(fmt::format("{} may be a device that must share the CPUs' NUMA node", resource)));
  }
  return reasons;
}

}  // namespace headroom

#include "analysis/restart/readmission.h"

#include "analysis/admission/cpu_manager.h"
#include "model/releases.h"

namespace headroom {
namespace {

// At the size that it was granted, and without what no configuration bears on.
PodDemand demand_at_restart(const PodState& pod) {
  v1::Pod object = *pod.object;
  object.clear_status();
  v1::PodSpec& spec = *object.mutable_spec();
  spec.clear_node_selector();
  spec.clear_affinity();
  spec.clear_resource_claims();
  auto granted = pod.containers.begin();
  for (auto* containers : {spec.mutable_init_containers(), spec.mutable_containers()}) {
    for (v1::Container& each : *containers) {
      if (each.has_resources()) {
        granted->granted_requests().write(*each.mutable_resources()->mutable_requests());
        granted->granted_limits().write(*each.mutable_resources()->mutable_limits());
      }
      ++granted;
    }
  }
  return PodDemand(*Pod::parse(std::move(object)));
}

// A critical pod gets its room in the end, whenever its turn comes.
std::vector<const PodState*> admission_order(const NodeState& node) {
  std::vector<const PodState*> pods;
  for (const PodState& pod : node.pods) {
    if (pod.metadata().deletion_timestamp().empty()) pods.push_back(&pod);
  }
  std::ranges::stable_sort(pods, {}, [](const PodState* each) {
    return std::pair(!is_critical(*each->object), std::string_view(each->metadata().creation_timestamp()));
  });
  return pods;
}

// full-pcpus-only is checked before the checkpoint is looked at, so a container's own CPUs count against it.
std::optional<Reason> whole_core_refusal(const PodState& pod, const PodDemand& demand, const NodeCapacity& node,
                                         const CpuSet& unassigned) {
  if (node.cpus.get() == nullptr || node.minor >= since::kRestartKeepsWholeCores) return std::nullopt;
  CpuPool pool = node.cpus.value();
  pool.free = unassigned;
  const CpuManager manager(pool, node.policy.value());
  for (const Container& container : demand.pod.containers) {
    if (!pod.assigned.contains(container.name())) continue;
    auto refusal = manager.refusal(container, pod.assigned.at(container.name()).size());
    if (refusal && !std::holds_alternative<reason::Shortage>(*refusal)) return refusal;
  }
  return std::nullopt;
}

// A manager with a checkpoint assigns nothing, though a new topology policy judges the CPUs that the pod has.
NodeCapacity as_offered_to(const PodState& pod, NodeCapacity node, KeptCheckpoints kept, bool realigns) {
  AdmissionPolicy* policy = node.policy.get();
  if (policy == nullptr) return node;
  if (kept.memory) policy->memory = MemoryPolicy::kNone;
  if (kept.cpus && kept.memory) node.devices = DevicePool();
  if (!kept.cpus) return node;
  policy->full_pcpus_only = false;
  if (realigns && !pod.held.empty() && node.cpus.get() != nullptr) {
    node.cpus.value().free = pod.held;
  } else {
    policy->cpu = CpuPolicy::kNone;
  }
  return node;
}

}  // namespace

Readmission readmit(const NodeState& node, NodeCapacity empty, KeptCheckpoints kept) {
  const AdmissionPolicy before = node.policy.get() != nullptr ? node.policy.value().admission : AdmissionPolicy();
  const AdmissionPolicy& next = empty.policy.value();
  const bool realigns = next.topology != before.topology || next.scope != before.scope;
  const CpuSet unassigned = empty.cpus.get() != nullptr ? empty.cpus.value().free - node.held : CpuSet();
  Readmission result;
  for (const PodState* pod : admission_order(node)) {
    const PodDemand demand = demand_at_restart(*pod);
    const NodeCapacity offered = as_offered_to(*pod, empty, kept, realigns);
    Admission admission = admit(offered, demand);
    if (const auto refusal = kept.cpus ? whole_core_refusal(*pod, demand, empty, unassigned) : std::nullopt)
      admission.refusals.insert(admission.refusals.begin(), *refusal);
    if (kept.cpus) admission.free_cpus.reset();
    if (admission.refusals.empty()) charge(empty, demand, admission);
    const Explanation why =
        admission.admitted() ? Explanation() : explain_reason(admission.reasons().front(), offered, demand);
    result.outcomes.push_back({pod, std::move(admission), why});
  }
  if (const CpuPool* pool = empty.cpus.get()) result.free = pool->free;
  return result;
}

}  // namespace headroom

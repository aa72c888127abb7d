#include "analysis/cluster/target.h"

#include "analysis/admission/wording.h"
#include "model/selectors.h"

namespace headroom {

void Target::add_resident(const v1::Pod& pod) {
  const auto parsed = Pod::view(pod);
  if (!parsed) capacity_.requested = Gap{Source::kPodList, parsed.error().message, true};
  if (ResourceList* requested = capacity_.requested.get()) requested->add(node_charge(*parsed, capacity_.minor));
}

std::optional<std::string> Target::scheduler_refusal(const Demand& demand) const {
  const v1::Pod& pod = demand.departure->successor;
  v1::Taint cordon;
  cordon.set_key("node.kubernetes.io/unschedulable");
  cordon.set_effect("NoSchedule");
  if (node().spec().unschedulable() && !tolerates(pod, cordon)) return "cordoned";
  const v1::Condition* ready = find_condition(node().status().conditions(), "Ready");
  if (ready != nullptr && ready->status() != "True") return "not ready";
  if (!matches_node(pod, node())) return "outside its nodeSelector or node affinity";
  // KubeVirt renders every target pod with this selector.
  if (demand.departure->vm != nullptr && lookup(node().metadata().labels(), "kubevirt.io/schedulable") == "false")
    return "that KubeVirt marks as not schedulable";
  for (const v1::Taint& taint : node().spec().taints()) {
    if (taint.effect() != "PreferNoSchedule" && !tolerates(pod, taint)) return "with the taint " + taint.key();
  }
  const ResourceList& allocatable = *capacity_.allocatable.get();
  const ResourceList* requested = capacity_.requested.get();
  for (const auto& [resource, request] : demand.requests) {
    // Every real Node has these two, so a file that leaves them out sets no limit.
    if (requested == nullptr || (!allocatable.has(resource) && (resource == kPods || resource == kEphemeralStorage)))
      continue;
    if (request.positive() && request > allocatable[resource] - (*requested)[resource])
      return "with too little " + resource;
  }
  return std::nullopt;
}

std::optional<Objection> Target::objection(const Demand& demand) const {
  if (auto refusal = scheduler_refusal(demand)) return Objection{*refusal};
  const Admission admission = admit(capacity_, demand, Detail::kVerdict);
  if (!admission.refusals.empty()) return Objection{brief_reason(admission.refusals.front())};
  for (const Reason& doubt : admission.doubts) {
    const auto* gap = std::get_if<Gap>(&doubt);
    if (gap != nullptr ? gap->failed : reported_) return Objection{brief_reason(doubt), false};
  }
  if (demand.departure->vm != nullptr && !admission.risks.empty())
    return Objection{brief_reason(admission.risks.front())};
  return std::nullopt;
}

double Target::free_share() const {
  double share = 0;
  for (const std::string_view resource : {kCpu, kMemory}) {
    const auto all = static_cast<double>((*capacity_.allocatable.get())[resource].millis());
    if (all > 0) share += 1 - static_cast<double>((*capacity_.requested.get())[resource].millis()) / all;
  }
  return share;
}

}  // namespace headroom

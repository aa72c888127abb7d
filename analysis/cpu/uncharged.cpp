#include "analysis/cpu/uncharged.h"

#include <algorithm>

#include "base/text.h"
#include "base/units.h"

namespace headroom {
namespace {

bool has_finished(const PodState& pod, const PodContainer& container) {
  if (container.status == nullptr) return pod.pod->status().phase() != "Pending";
  return container.status->state().has_terminated();
}

CpuSet account_leak(Context& context, const PodState& pod) {
  if (pod.held.empty()) return {};
  CpuSet idle;
  CpuSet busy;
  Quantity in_use = Quantity::from_value(pod.held.size()) + Quantity::of(lookup(pod.pod->spec().overhead(), kCpu));
  FindingText text{.id = finding::kLeakedInitCpus, .pod = pod.name};
  for (const PodContainer& container : containers_of(*pod.pod)) {
    const bool init = container.role == PodContainer::Role::kInit;
    if (const auto assigned = pod.assigned.find(container.name()); assigned != pod.assigned.end()) {
      (init && has_finished(pod, container) ? idle : busy) |= assigned->second;
      text.evidence.push_back(fmt::format("the checkpoint assigns {}container {} CPUs {}", init ? "init " : "",
                                          container.name(), assigned->second.str()));
    } else if (!init) {
      in_use += Quantity::of(lookup(container.spec->resources().requests(), kCpu));
    }
  }
  // An init container that is larger than the rest is charged for its whole peak, and leaks nothing by that.
  const std::int64_t uncharged = (in_use - pod.requests[kCpu]).millis() / 1000;
  CpuSet leaked;
  for (const int cpu : (idle - busy).ids()) {
    if (leaked.size() < uncharged) leaked.add(cpu);
  }
  if (leaked.empty()) return {};
  text.message = fmt::format("Holds {} but is charged {}: a finished init container keeps CPUs {} for the pod's life.",
                             count_of(pod.held.size(), "exclusive CPU"), format_millis(pod.requests[kCpu].millis()),
                             (idle - busy).str());
  text.fix =
      "Give the init container a fractional CPU request and limit, such as 900m, so that it runs in the shared pool. "
      "Then recreate the pod.";
  if (!context.raise(text, context.node.settle_seconds())) return {};
  add_correction(*context.report.mutable_cpu(), text.id, pod.name, std::int64_t{-1000} * leaked.size());
  return leaked;
}

CpuSet account_stranded(Context& context, const CpuPool& pool) {
  CpuSet stranded = pool.free - pool.usable();
  if (stranded.empty()) return {};
  context.raise({
      .id = finding::kStrandedSiblings,
      .severity = v1::Finding::INFO,
      .message = fmt::format("full-pcpus-only does not count the free CPUs {}, because their siblings are reserved.",
                             stranded.str()),
      .evidence = {fmt::format("the reserved CPUs {} lie on the cores of CPUs {}", pool.reserved.str(),
                               pool.machine.whole_cores(pool.reserved).str())},
      .fix = fmt::format("Reserve whole cores, such as reservedSystemCPUs: \"{}\", or fewer of them. Drain the node "
                         "and remove cpu_manager_state before the kubelet restarts.",
                         pool.machine.whole_cores(pool.reserved).str()),
  });
  add_correction(*context.report.mutable_cpu(), finding::kStrandedSiblings, "", std::int64_t{-1000} * stranded.size());
  return stranded;
}

}  // namespace

void add_correction(v1::CpuReport& cpu, const std::string& reason, const std::string& pod, std::int64_t millis) {
  v1::CpuReport::Correction& correction = *cpu.add_corrections();
  correction.set_reason(reason);
  if (!pod.empty()) correction.set_pod(pod);
  correction.set_millis(millis);
}

CpuSet account_uncharged_cpus(Context& context) {
  CpuSet lost;
  for (const PodState& pod : context.node.pods) lost |= account_leak(context, pod);
  if (context.node.pool) lost |= account_stranded(context, *context.node.pool);
  return lost;
}

}  // namespace headroom

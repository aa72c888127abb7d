#include "analysis/cpu/phantom.h"

namespace headroom {
namespace {

enum class Confined { kNo, kYes, kUnknown };

Confined confinement(const NodeState& node, const PodState& pod, const CpuSet& reserved) {
  if (pod.cgroup_cpus && pod.cgroup_cpus->within(reserved)) return Confined::kYes;
  const CpuCheckpoint* checkpoint = node.checkpoint.get();
  bool seen = false;
  bool unseen = false;
  bool merely_shared = true;
  for (const Container& container : pod.containers) {
    const std::optional<CpuSet>& cpus = pod.placement(container).cpus;
    if (cpus && !cpus->within(reserved)) return Confined::kNo;
    seen = seen || cpus;
    unseen = unseen || (!cpus && container.running());
    merely_shared = merely_shared && (!cpus || (checkpoint != nullptr && *cpus == checkpoint->shared));
  }
  // A sandboxed runtime keeps its containers in a guest, and the pod's own cgroup is all that the host has.
  if (!seen && pod.cgroup_cpus && !pod.spec().runtime_class_name().empty()) return Confined::kNo;
  if (unseen) return Confined::kUnknown;
  // A partitioned node never shares its reserved CPUs, but elsewhere the shared pool can shrink to them.
  if (merely_shared) return Confined::kNo;
  const bool pool_can_shrink = !node.policy.value().admission.reserved_outside_pool;
  return pool_can_shrink && node.checkpoint.failed() ? Confined::kUnknown : Confined::kYes;
}

}  // namespace

Phantoms find_phantoms(const NodeState& node, HistoryTracker& tracker) {
  if (const Gap* gap = node.reserved.gap()) return {.gap = *gap};
  const CpuSet& reserved = node.reserved.value();
  const Instant read_at = node.read_at(Source::kCgroups);
  Phantoms phantoms;
  if (const Gap* gap = node.requested.gap()) phantoms.gap = *gap;
  for (const PodState& pod : node.pods) {
    // A pod that holds CPUs outside the reservation is rightly charged, wherever it runs.
    if (!pod.requests[kCpu].positive() || reserved.empty() || !pod.held.within(reserved)) continue;
    if (const auto gap = node.gap_of(Source::kCgroups)) return {.gap = gap};
    const HistoryKey key = finding_key(kPhantomCpuRequest, pod.name);
    const Confined confined = confinement(node, pod, reserved);
    if (confined == Confined::kYes) phantoms.found.push_back({&pod, tracker.lasted(key, read_at, node.settle_time())});
    if (confined != Confined::kUnknown) continue;
    phantoms.unsettled = true;
    if (tracker.lasted({Topic::kUnplaced, pod.uid}, read_at, node.settle_time()) || tracker.held_before(key)) {
      phantoms.gap = node.checkpoint.failed()
                         ? *node.checkpoint.gap()
                         : Gap{Source::kCgroups, "no cpuset was found for a container of " + pod.name};
    }
  }
  return phantoms;
}

}  // namespace headroom

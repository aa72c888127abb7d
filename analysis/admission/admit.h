// The kubelet's admission of a pod, replayed in its order. Every answer about a fit comes from here.
#pragma once

#include <map>

#include "analysis/admission/demand.h"
#include "analysis/admission/reasons.h"

namespace headroom {

// The most that the hypervisor, the guest's kernel and the agent of a Kata sandbox have been reported to take.
inline constexpr std::int64_t kLargestSandboxBytes = 350'000'000;

struct ContainerPlacement {
  CpuSet cpus;          // its own; none if it shares, or if the kubelet may choose otherwise
  NumaMask memory = 0;  // likewise
};

struct Admission {
  Verdict verdict() const { return conclude({!refusals.empty(), !doubts.empty(), !risks.empty()}); }
  bool admitted() const { return refusals.empty() && doubts.empty(); }
  // A source that was left out is passed over, unless it is `decisive`. One that failed never is.
  void note(const Gap& gap, bool decisive = false) {
    if (gap.failed || decisive) {
      doubts.emplace_back(gap);
    } else {
      unchecked.push_back(gap);
    }
  }
  // Null unless the pod never reaches this kubelet.
  const reason::Filtered* filtered() const {
    const auto found = std::ranges::find_if(
        refusals, [](const Reason& each) { return std::holds_alternative<reason::Filtered>(each); });
    return found == refusals.end() ? nullptr : &std::get<reason::Filtered>(*found);
  }
  // The reasons behind the verdict.
  const std::vector<Reason>& reasons() const { return !refusals.empty() ? refusals : !doubts.empty() ? doubts : risks; }

  std::vector<Reason> refusals;  // certain; the first is the one that the kubelet gives
  std::vector<Reason> doubts;
  std::vector<Reason> risks;   // first those for which the extender refuses
  std::vector<Gap> unchecked;  // left out, and passed over

  // With Detail::kPlacement. Each pool is what the pod leaves of it, and is absent where the pod takes nothing.
  std::map<std::string, ContainerPlacement> placement;
  std::optional<CpuSet> free_cpus;
  std::optional<MemoryPool> memory;
  std::optional<DevicePool> devices;
  // Otherwise a node with as many CPUs free on each NUMA node, and in whole cores, has the same verdict.
  bool rests_on_cpu_ids = false;
};

// Choosing the very CPUs takes most of the time, and seldom bears on the verdict.
enum class Detail { kVerdict, kPlacement };

Admission admit(const NodeCapacity& node, const PodDemand& demand, Detail detail = Detail::kPlacement);

// Leaves the capacity that remains once the pod runs. `admission` has its placement.
void charge(NodeCapacity& node, const PodDemand& demand, const Admission& admission);
// Takes the CPUs, memory and devices of a pod that is bound already. False if it is not certain to get them.
bool charge_pools(NodeCapacity& node, const PodDemand& demand);

// Nothing if the disk can meet that need, beside what other pods have asked of it.
std::optional<reason::DiskTooSmall> weigh_disk(const DiskRoom& disk, const DiskNeed& need);

// Whether headroom-extender keeps a pod from a node for this risk, though the kubelet would admit it.
bool extender_refuses(const Reason& risk, bool critical);

}  // namespace headroom

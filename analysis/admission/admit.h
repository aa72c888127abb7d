// The kubelet's admission of a pod, replayed in its order. Every answer about a fit comes from here.
#pragma once

#include <map>

#include "analysis/admission/demand.h"
#include "analysis/admission/reasons.h"

namespace headroom {

enum class Verdict { kFits, kAtRisk, kRejected, kUnknown };

struct ContainerPlacement {
  CpuSet cpus;          // its own; none if it shares, or if the kubelet may choose otherwise
  NumaMask memory = 0;  // likewise
};

struct Admission {
  Verdict verdict() const {
    return !refusals.empty() ? Verdict::kRejected
           : !doubts.empty() ? Verdict::kUnknown
           : !risks.empty()  ? Verdict::kAtRisk
                             : Verdict::kFits;
  }
  bool admitted() const { return refusals.empty() && doubts.empty(); }
  // Those behind the verdict.
  const std::vector<Reason>& reasons() const { return !refusals.empty() ? refusals : !doubts.empty() ? doubts : risks; }

  std::vector<Reason> refusals;  // certain; the first is the one that the kubelet gives
  std::vector<Reason> doubts;
  std::vector<Reason> risks;
  std::vector<Gap> unchecked;  // left out, and passed over

  // With Detail::kPlacement. Each pool is what the pod leaves of it, and is absent where the pod takes nothing.
  std::map<std::string, ContainerPlacement> placement;
  std::optional<CpuSet> free_cpus;
  std::optional<MemoryPool> memory;
  std::optional<DevicePool> devices;
};

// Choosing the very CPUs takes most of the time, and seldom bears on the verdict.
enum class Detail { kVerdict, kPlacement };

Admission admit(const NodeCapacity& node, const PodDemand& demand, Detail detail = Detail::kPlacement);

// Leaves the capacity that remains once the pod runs. `admission` has its placement.
void charge(NodeCapacity& node, const PodDemand& demand, const Admission& admission);

// Nothing if the disk can take that much, beside what other pods can still grow by.
std::optional<reason::DiskTooSmall> weigh_disk(const DiskRoom& disk, std::int64_t writes);
// The disk that the pod writes to.
const Known<DiskRoom>& disk_of(const NodeCapacity& node, const PodDemand& demand);

}  // namespace headroom

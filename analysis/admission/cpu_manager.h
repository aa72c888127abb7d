// The CPU Manager's static policy, during one pod's admission.
#pragma once

#include "analysis/admission/reasons.h"
#include "analysis/admission/topology_manager.h"
#include "model/pod.h"

namespace headroom {

class CpuManager {
 public:
  CpuManager(const CpuPool& pool, const AdmissionPolicy& policy, bool aligns_odd_requests = false)
      : pool_(&pool), policy_(&policy), aligns_odd_requests_(aligns_odd_requests), free_(pool.free) {}

  Hints hints(int cpus) const;
  // Whether `allocate` would fail. Far cheaper than choosing the CPUs.
  std::optional<Reason> refusal(const Container& container, int cpus) const;
  CpuSet allocate(const Container& container, int cpus, const Affinity& affinity);
  // Takes the lowest CPUs, where the kubelet's choice would leave the same counts. Otherwise false, and takes none.
  bool allocate_any(const Container& container, int cpus, const Affinity& affinity);

  const CpuSet& free() const { return free_; }

 private:
  void take(const Container& container, const CpuSet& cpus);

  const CpuPool* pool_;
  const AdmissionPolicy* policy_;
  bool aligns_odd_requests_;
  CpuSet free_;
  CpuSet reusable_;  // from plain init containers
};

// CPUs that Guaranteed pods can get in total, when the scheduler has `spare` left.
int exclusive_cpus(const CpuPool& pool, const AdmissionPolicy& policy, Quantity spare);

}  // namespace headroom

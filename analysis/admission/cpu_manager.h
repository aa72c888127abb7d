// Replays the CPU Manager's and the Topology Manager's admission of a pod.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "analysis/admission/cpu_policy.h"
#include "analysis/admission/machine.h"
#include "model/pod.h"

namespace headroom {

inline constexpr const char* kSmtAlignmentError = "SMTAlignmentError";
inline constexpr const char* kTopologyAffinityError = "TopologyAffinityError";
inline constexpr const char* kUnexpectedAdmissionError = "UnexpectedAdmissionError";

struct ExclusiveNeed {
  std::string container;
  PodContainer::Role role = PodContainer::Role::kApp;
  int cpus = 0;
};

// The containers that get CPUs of their own under the static policy, in order.
std::vector<ExclusiveNeed> exclusive_needs(const v1::Pod& pod);

struct CpuRejection {
  std::string code;
  std::string message;
  std::string container;  // empty when the pod was judged as a whole
};

struct CpuAdmission {
  std::optional<CpuRejection> rejection;
  std::map<std::string, CpuSet> cpus;  // by container
  CpuSet free_after;
};

struct CpuPool {
  // Free CPUs on cores that hold a reserved one.
  CpuSet reserved_siblings() const { return (machine.whole_cores(reserved) - reserved) & free; }
  // Free CPUs that the policy will give out.
  CpuSet usable() const { return policy.full_pcpus_only ? free - reserved_siblings() : free; }
  int step() const { return policy.full_pcpus_only ? machine.cpus_per_core : 1; }

  // CPUs that Guaranteed pods can get in total, when the scheduler has `spare_millis` left.
  int exclusive_cpus(std::int64_t spare_millis) const;
  // The most that one container can get.
  int largest_container(std::int64_t spare_millis) const;
  CpuAdmission admit(const std::vector<ExclusiveNeed>& needs) const;

  Machine machine;
  CpuPolicy policy;
  CpuSet reserved;
  CpuSet free;  // neither reserved nor assigned
};

}  // namespace headroom

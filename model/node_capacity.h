// What a node can still take: all that admission needs, whether it comes from a Snapshot or from a Node's annotation.
#pragma once

#include <memory>
#include <set>
#include <vector>

#include "model/disks.h"
#include "model/host_ports.h"
#include "model/known.h"
#include "model/kubelet_policy.h"
#include "model/machine.h"
#include "model/node.h"
#include "model/numa_pools.h"
#include "model/releases.h"

namespace headroom {

struct CpuPool {
  // Free CPUs on cores that hold a reserved one.
  CpuSet reserved_siblings() const { return (reserved_cores - reserved) & free; }
  // Free CPUs that the policy will give out.
  CpuSet usable(const AdmissionPolicy& policy) const { return policy.full_pcpus_only ? free - reserved_cores : free; }
  int step(const AdmissionPolicy& policy) const { return policy.full_pcpus_only ? machine->cpus_per_core : 1; }

  std::shared_ptr<const Machine> machine;
  CpuSet reserved;
  CpuSet reserved_cores;  // every thread of the cores that `reserved` touches
  CpuSet free;            // neither reserved nor assigned
};

struct PressureState {
  std::set<Pressure> met;
  std::vector<Signal> forecast;  // the most urgent of each kind
};

// The part of the requested CPU that pods on the reserved CPUs hold. It changes no verdict, only the advice.
struct PhantomRequests {
  Quantity cpu;
  std::vector<std::string> pods;  // an annotation may not name them all
};

struct NodeCapacity {
  explicit NodeCapacity(const Gap& all)
      : node(all),
        allocatable(all),
        requested(all),
        policy(all),
        cpus(all),
        memory(all),
        devices(all),
        disks(all),
        pressure(all) {}

  // As the kubelet counts. Zero where that is unknown.
  Quantity admitted(std::string_view resource) const {
    return requested.get() != nullptr ? requested.value()[resource] - scheduler_only[resource] : Quantity();
  }

  // Under prefer-align-cpus-by-uncorecache.
  bool aligns_odd_requests() const {
    return minor >= (openshift ? since::kOddL3RequestsOnOpenShift : since::kOddL3Requests);
  }

  int minor = 0;  // of Kubernetes
  bool openshift = false;
  Known<Node> node;
  Known<ResourceList> allocatable;  // a resource whose amount cannot be told is missing
  Known<ResourceList> requested;    // as the scheduler counts
  ResourceList scheduler_only;      // the part of that which the kubelet does not count
  std::vector<HostPort> ports;      // of the same pods
  PhantomRequests phantoms;
  Known<AdmissionPolicy> policy;
  Known<CpuPool> cpus;  // known only with the policy
  Known<MemoryPool> memory;
  Known<DevicePool> devices;
  Disks disks;
  Known<PressureState> pressure;
  std::optional<std::int64_t> corrected_memory;  // what pods can really hold, where that was measured
};

}  // namespace headroom

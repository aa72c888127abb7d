// What a pod takes of a node beyond the scheduler's sums. It is small, since one is kept for each pod in a cluster.
#pragma once

#include "model/disks.h"
#include "model/kubelet_policy.h"
#include "model/pod_marks.h"

namespace headroom {

struct Footprint {
  Footprint() = default;
  Footprint(const Pod& pod, const ResourceList& requests);

  // Whether one of that kubelet's resource managers may assign it something.
  bool concerns(CpuPolicy cpu, MemoryPolicy memory) const {
    return extended || (exclusive_cpus > 0 && cpu == CpuPolicy::kStatic) ||
           (guaranteed && memory == MemoryPolicy::kStatic);
  }

  DiskNeed disk;
  PodMark mark = 0;
  int exclusive_cpus = 0;  // the most at any one time
  bool guaranteed = false;
  bool extended = false;  // it asks for what may be a device
  bool pending = false;
  bool migration_target = false;
};

}  // namespace headroom

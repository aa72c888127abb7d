// Says whose the threads and interrupts are that ran on a pod's exclusive CPUs. Internal to this folder.
#pragma once

#include "cgroup/intruders.h"

namespace headroom {

struct ActivityChange {
  const HostRoot& root;
  const v1::DeviceCheckpoint& devices;
  const CpuActivity& before;
  const CpuActivity& after;
  Seconds time;
};

// The pod's own interrupts and vhost threads, and the kernel's per-CPU housekeeping, are left out.
std::vector<v1::Host::Intruder> name_intruders(const std::string& uid, const PinnedPod& pod, const ForeignLoad& load,
                                               const ActivityChange& change);

}  // namespace headroom

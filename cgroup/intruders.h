// Finds work on a pod's exclusive CPUs that is not the pod's. It only reads counters, and never runs on those CPUs.
#pragma once

#include "base/clock.h"
#include "base/host_root.h"
#include "cgroup/cpu_activity.h"
#include "model/readings.h"

namespace headroom {

struct PinnedPod {
  bool operator==(const PinnedPod&) const = default;

  CpuSet cpus;
  std::vector<std::string> containers;  // the ids of those that run there
};
// By UID.
std::map<std::string, PinnedPod> pinned_pods(const PodList& pods, const v1::CpuCheckpoint& checkpoint);

// In CPUs, over the same time.
struct ForeignLoad {
  double threads = 0;  // the CPUs' time in threads, less that of the pod's pinned containers
  double interrupts = 0;
  double busy = 0;
};

class IntruderWatch {
 public:
  explicit IntruderWatch(HostRoot root) : root_(std::move(root)) {}

  // Adds to the Snapshot's `host`, from its checkpoints, its cgroups and its CPUs' busy time.
  void read(const PodList& pods, Uptime now, v1::Snapshot& snapshot);

 private:
  struct Victim {
    bool is_disturbed() const;
    bool needs_search(Uptime now) const;

    PinnedPod pod;
    ForeignLoad counters;  // in seconds
    Uptime counted_at;
    ForeignLoad load;
    std::optional<Uptime> searched_at;
    double load_at_search = 0;
    std::vector<v1::Host::Intruder> found;
  };

  void measure(const PodList& pods, Uptime now, const v1::Snapshot& snapshot);
  void search(Uptime now, const v1::Snapshot& snapshot);

  HostRoot root_;
  std::map<std::string, Victim> victims_;
  // A search compares two readings of every thread.
  std::optional<std::pair<Uptime, CpuActivity>> first_reading_;
};

}  // namespace headroom

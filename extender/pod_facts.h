// The little that the extender keeps of each pod in the cluster.
#pragma once

#include <string>

#include "analysis/admission/demand.h"
#include "model/footprint.h"

namespace headroom {

// What a kubelet's resource managers would see of a pod. Replicas have the same id.
struct PodShape {
  PodDemand demand() const;

  std::string bytes;  // empty where no manager on any node would care, or where there is too much to weigh
  std::uint64_t id = 0;
};

struct PodFacts : Footprint {
  // A pod that cannot be parsed asks for nothing.
  explicit PodFacts(const v1::Pod& object);

  // Otherwise it fits wherever the scheduler's sums allow.
  bool needs_judging() const { return !shape.bytes.empty() || disk.bytes() > 0 || migration_target; }

  std::uint64_t id = 0;              // of its UID
  std::uint64_t nominated_node = 0;  // the id of its name
  PodShape shape;
  std::int64_t cpu_millis = 0;
  std::int64_t memory_bytes = 0;
  int priority = 0;
  bool critical = false;
  bool terminating = false;
  // Only for a VM's launcher.
  std::uint64_t vm = 0;
  std::uint64_t name = 0;
};

std::uint64_t id_of(std::string_view text);

}  // namespace headroom

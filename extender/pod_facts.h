// The little that the extender keeps of each pod in the cluster.
#pragma once

#include <string>

#include "analysis/admission/demand.h"

namespace headroom {

// Which of a kubelet's managers assign anything.
struct Managers {
  bool cpus = false;
  bool memory = false;
};

// What a kubelet's resource managers would see of a pod. Replicas have the same id.
struct PodShape {
  PodDemand demand() const;
  bool concerns(Managers managers) const {
    return always || (exclusive_cpus > 0 && managers.cpus) || (!bytes.empty() && managers.memory);
  }

  std::string bytes;  // empty where no manager on any node would care
  std::uint64_t id = 0;
  int exclusive_cpus = 0;
  bool always = false;  // it asks for what may be a device, or for another system
};

struct PodFacts {
  // A pod that cannot be parsed asks for nothing.
  explicit PodFacts(const v1::Pod& object);

  bool has_disk_need() const { return disk_request > 0 || declared_writes > 0 || migrating; }

  std::uint64_t id = 0;  // of its UID
  std::uint32_t mark = 0;
  bool pending = false;
  bool writes_to_volume = false;
  bool migrating = false;  // it is, or once was, the target of a migration
  PodShape shape;
  std::int64_t cpu_millis = 0;
  std::int64_t disk_request = 0;
  std::int64_t declared_writes = 0;
  // Only for a VM's launcher.
  std::uint64_t vm = 0;
  std::uint64_t name = 0;
};

std::uint64_t id_of(std::string_view text);

}  // namespace headroom

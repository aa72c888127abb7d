// What a pod asks of a node.
#pragma once

#include <optional>

#include "model/disks.h"
#include "model/host_ports.h"
#include "model/requests.h"

namespace headroom {

struct PodDemand {
  // `pod` has no status: it is new to the node. `declared_writes` stands for all that it asks of the disk.
  explicit PodDemand(Pod source, std::optional<std::int64_t> declared_writes = std::nullopt);

  // The class depends on the release where the pod has an empty spec.resources.
  Qos qos(int minor) const;
  // Whether the CPU and Memory Managers place its containers.
  bool is_pinned(int minor) const { return qos(minor) == Qos::kGuaranteed && !pod_level_; }
  // Whether a node that does not advertise that extended resource may still give it, through a DeviceClass.
  bool may_claim(const std::string& resource) const {
    return resource.starts_with("deviceclass.resource.kubernetes.io/") || std::ranges::count(claimable, resource) > 0;
  }

  Pod pod;
  ResourceList requests;  // with one of "pods"
  std::vector<HostPort> ports;
  DiskNeed disk;
  std::vector<std::string> claimable;

 private:
  Qos qos_;
  bool pod_level_;
};

}  // namespace headroom

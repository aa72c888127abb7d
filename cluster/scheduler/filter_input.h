// All that the scheduler's filters of one node may know of a pod. It is also the key by which their answers are kept.
#pragma once

#include "model/cluster.h"

namespace headroom {

struct FilterInput {
  std::string key() const;

  // Only its nodeName, selector, node affinity, tolerations and priority, KubeVirt's label, and its UID once it is
  // stored and has no node.
  v1::Pod pod;
  ResourceList requests;
  std::vector<std::string> claimable;  // the resources that a DeviceClass may serve
  std::vector<HostPort> ports;
  std::vector<std::string> features;  // that a Node must declare
  // Each with the volume or the StorageClass that sets it.
  std::vector<std::pair<std::string, const v1::Affinity::NodeSelector*>> volume_affinities;
  std::vector<std::pair<std::string, const v1::Affinity::NodeSelector*>> volume_zones;
  std::vector<Attachment> attachments;
};

}  // namespace headroom

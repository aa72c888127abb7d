// A Node, parsed once.
#pragma once

#include <memory>

#include "headroom/v1/objects.pb.h"
#include "model/resources.h"
#include "model/threshold.h"

namespace headroom {

// One of Kubernetes' own conditions, by which it says that the node is not well.
bool is_adverse(const v1::Condition& condition);
// "DiskPressure=True (kubelet has disk pressure)"
std::string describe_condition(const v1::Condition& condition);

bool is_openshift(const v1::Node& node);

struct Node {
  static Result<Node> parse(v1::Node object);

  const std::string& name() const { return object->metadata().name(); }
  const StringMap& labels() const { return object->metadata().labels(); }

  std::shared_ptr<const v1::Node> object;
  ResourceList capacity;
  ResourceList allocatable;
  std::vector<Pressure> pressures;  // the conditions that hold
  int minor = 0;                    // of its kubelet
};

}  // namespace headroom

// A Node, parsed once.
#pragma once

#include <memory>

#include "headroom/v1/objects.pb.h"
#include "model/resources.h"
#include "model/threshold.h"

namespace headroom {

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

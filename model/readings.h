// What the readers found on a node. Pods are apart from the rest, since they are parsed once and shared by all samples.
#pragma once

#include <memory>
#include <vector>

#include "headroom/v1/snapshot.pb.h"
#include "model/pod.h"

namespace headroom {

// `parsed` points into `object`.
struct ListedPod {
  explicit ListedPod(v1::Pod source);
  ListedPod(const ListedPod&) = delete;
  ListedPod& operator=(const ListedPod&) = delete;

  const v1::Pod object;
  const std::string name;
  const std::string uid;     // on the node
  const Result<Pod> parsed;  // not if it has finished
};
using PodList = std::vector<std::shared_ptr<const ListedPod>>;

struct Readings {
  Readings() = default;
  // Any Snapshot converts, and back again.
  Readings(v1::Snapshot whole);
  v1::Snapshot capture() const;

  void set_pods(v1::Pods all);

  v1::Snapshot snapshot;  // its `pods` have no items
  PodList pods;
};

}  // namespace headroom

// What a namespace does to a new pod. Running pods are never revisited, so a successor can differ from its source.
#pragma once

#include "model/cluster.h"

namespace headroom {

// The LimitRanges' defaults, the namespace's node selector, its priority and its RuntimeClass. `pod` has only valid
// quantities.
Pod with_namespace_defaults(v1::Pod pod, const Cluster& cluster);

struct Breach {
  std::string range;
  std::string resource;
  std::string text;  // follows "it has"
};

// For each item of a LimitRange that refuses the pod.
std::vector<Breach> find_breaches(const Pod& pod, const Cluster& cluster);

}  // namespace headroom

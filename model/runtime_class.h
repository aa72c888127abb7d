// What a RuntimeClass adds to a new pod.
#pragma once

#include "headroom/internal/v1/cluster.pb.h"

namespace headroom {

using RuntimeClass = internal::v1::RuntimeClass;

inline void apply_runtime_class(const RuntimeClass& runtime_class, v1::Pod& pod) {
  v1::PodSpec& spec = *pod.mutable_spec();
  const auto& overhead = runtime_class.overhead().pod_fixed();
  const auto& selector = runtime_class.scheduling().node_selector();
  spec.mutable_overhead()->insert(overhead.begin(), overhead.end());
  spec.mutable_node_selector()->insert(selector.begin(), selector.end());
  spec.mutable_tolerations()->MergeFrom(runtime_class.scheduling().tolerations());
}

}  // namespace headroom

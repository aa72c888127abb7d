// Kubernetes objects from JSON and YAML: checked, and stripped of what Headroom does not interpret. Pure.
#pragma once

#include <array>
#include <string>

#include "base/document/json.h"
#include "base/document/stable_bytes.h"
#include "kube/object_stream.h"
#include "model/pod.h"
#include "model/runtime_class.h"
#include "model/vm.h"
#include "model/volumes.h"

namespace headroom {

// More than the largest object that etcd stores can hold.
inline constexpr std::size_t kMostObjectValues = 300'000;

// The pod's containers are defaulted, as the API server would.
Result<v1::Pod> decode_pod(const Json& object, std::size_t most_values = kMostObjectValues);
// For a list in which one pod must not hide the others. One that cannot be decoded keeps its names, its node and its
// phase, and says why: `Pod::parse` refuses it with that reason.
void decode_listed_pod(const Json& object, v1::Pod& pod);
// Does the rest of that for a pod that was parsed from protobuf.
void finish_listed_pod(v1::Pod& pod);

// Lends a pod on the stack, since the heap would take a third of the time to read one.
template <class Use>
void with_scratch_pod(Use use) {
  alignas(std::max_align_t) std::array<char, 32 << 10> block;
  google::protobuf::Arena arena(block.data(), block.size());
  use(*google::protobuf::Arena::CreateMessage<v1::Pod>(&arena));
}

Result<v1::Node> decode_node(const Json& object);
Result<RuntimeClass> decode_runtime_class(const Json& object);
// From the spec of a PersistentVolumeClaim.
Claim decode_claim(const Json& spec);
Result<Vm> decode_vm(const Json& object);
Result<Vm> parse_vm(Vm::Object object);

// Drops what only the scheduler looks at, so that the agent neither holds it nor wakes for it.
void keep_node_side(v1::Pod& pod);
// The pod as one container with its total requests.
v1::Pod condense_pod(const Pod& pod);

}  // namespace headroom

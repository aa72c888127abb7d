// The pod that a user's manifest describes. Pure.
#pragma once

#include "kube/objects.h"
#include "model/cluster.h"

namespace headroom {

struct Manifest {
  Pod pod;                           // without a status
  std::vector<std::string> caveats;  // what in it is an estimate, or was left out
  // What the file brings along, and a cluster may not have yet.
  std::map<std::string, Claim> claims;
  std::map<std::string, RuntimeClass> runtime_classes;
};

// A Pod, a workload's template, or a VM's virt-launcher pod. Other kinds of object beside it are passed over. A field
// under `spec` that is misspelt, misplaced or of the wrong type is refused.
Result<Manifest> read_manifest(std::string_view text);
Result<Manifest> read_manifest(const std::string& kind, const Json& object);

}  // namespace headroom

// Persistent volumes, as far as they decide where a pod can go.
#pragma once

#include <optional>
#include <string>

#include "headroom/v1/objects.pb.h"

namespace headroom {

struct Claim {
  std::string volume;  // empty until it is bound
  std::optional<std::string> storage_class;
  bool for_one_pod = false;     // ReadWriteOncePod
  bool for_one_node = false;    // ReadWriteOnce alone
  bool for_many_nodes = false;  // ReadWriteMany
  bool stored = true;           // otherwise it is made with the pod
};

struct PersistentVolume {
  std::optional<v1::Affinity::NodeSelector> affinity;
  std::optional<v1::Affinity::NodeSelector> zones;  // by its labels
  std::string driver;                               // of CSI, or the one to which its in-tree plugin was migrated
};

// A CSI driver and a volume's name, which is empty for one that is still to be made.
using Attachment = std::pair<std::string, std::string>;

struct StorageClass {
  std::string provisioner;
  bool waits_for_pod = false;
  bool is_default = false;
  std::optional<v1::Affinity::NodeSelector> allowed_topologies;
};

}  // namespace headroom

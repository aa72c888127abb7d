// The configuration in effect, from the kubelet's own /configz. Internal to this folder.
#pragma once

#include "base/host_root.h"
#include "collect/collector.h"

namespace headroom {

class ConfigzReader {
 public:
  // Replaces what the files gave. The kubelet is asked once a minute, and only if its certificate verifies.
  Status read(const CollectorOptions& options, int kubernetes_minor, v1::Snapshot& snapshot);

 private:
  Result<v1::Kubelet> reported_ = Error();
  Uptime asked_at_;
};

}  // namespace headroom

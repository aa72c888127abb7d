// A configuration that is yet to be rolled out, and what it makes of a node's. Pure.
#pragma once

#include "kubelet/config.h"
#include "model/resources.h"

namespace headroom {

struct ConfigChange {
  enum class Kind { kWholeFile, kDropIn, kKubeletConfig, kProfile };

  // Without `drop_in`, a file is one if it is named like one or has no kind.
  static Result<ConfigChange> parse(ConfigFile file, std::optional<bool> drop_in = std::nullopt);

  // OpenShift drains and reboots a node for these, and removes its checkpoints.
  bool is_openshifts() const { return kind >= Kind::kKubeletConfig; }
  // The node has a drop-in of the same name.
  bool replaces_drop_in_of(const v1::Kubelet& kubelet) const;
  // In effect once the kubelet has loaded it, or why it cannot.
  Result<v1::Kubelet> apply_to(const v1::Snapshot& node) const;
  // Its CPUs and huge pages under a profile.
  Result<v1::Topology> apply_to(v1::Topology topology) const;

  Kind kind = Kind::kWholeFile;
  ConfigFile file;
  Json document;
  StringMap node_selector;                // a profile's
  std::vector<std::string> other_fields;  // that it sets, and Headroom does not read
};

}  // namespace headroom

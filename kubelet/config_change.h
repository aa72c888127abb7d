// A configuration that is yet to be rolled out, and what it makes of a node's. Pure.
#pragma once

#include "kubelet/config.h"
#include "kubelet/settings.h"
#include "model/resources.h"

namespace headroom {

struct ConfigChange {
  enum class Kind { kWholeFile, kDropIn, kKubeletConfig, kProfile };

  // Without `drop_in`, a file is one if it is named like one, has no kind, or is a distribution's wrapper. `part`
  // chooses among a wrapper's node groups.
  static Result<ConfigChange> parse(ConfigFile file, std::optional<bool> drop_in = std::nullopt,
                                    const std::string& part = "");

  // OpenShift drains and reboots a node for these, and removes its checkpoints.
  bool is_openshifts() const { return kind >= Kind::kKubeletConfig; }
  // In effect once the kubelet has loaded it, or why it cannot.
  Result<v1::Kubelet> apply_to(const v1::Snapshot& node) const;
  // The machine's CPUs and huge pages under a profile.
  Result<v1::Topology> apply_to(v1::Topology topology) const;
  // What cannot be told of it on that node.
  Caveats caveats_on(const v1::Snapshot& node) const;

  Kind kind = Kind::kWholeFile;
  ConfigFile file;
  Json document;
  JsonValue settings;
  std::string wrapper;                // that it was taken out of
  std::vector<std::string> replaced;  // keys whose whole maps it replaces, although it is a drop-in
  std::vector<std::string> unread;    // flags, or a profile's fields
  StringMap node_selector;            // a profile's

  SettingsChange settings_on(const v1::Snapshot& node) const;
};

}  // namespace headroom

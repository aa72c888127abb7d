// The kubelet's configuration in effect: defaults, then the file, the drop-ins and the flags. Pure.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/document/json.h"
#include "headroom/v1/snapshot.pb.h"
#include "kubelet/flags.h"

namespace headroom {

inline constexpr const char* kDefaultKubeletRoot = "/var/lib/kubelet";

struct ConfigFile {
  std::string name;
  std::string text;

  bool operator==(const ConfigFile&) const = default;
};

struct ConfigLayers {
  // A KubeletConfiguration, the reply of /configz, or OpenShift's KubeletConfig or PerformanceProfile.
  std::optional<ConfigFile> file;
  std::vector<ConfigFile> drop_ins;  // in the kubelet's order
  std::vector<std::string> arguments;

  bool operator==(const ConfigLayers&) const = default;
};

// The one document of the text that is or wraps a configuration, and the settings that it stands for.
Result<Json> find_config_document(const std::string& text);
Result<Json> find_config(const std::string& text);

// Fills `config`, `value_sources` and `root_dir`. Refuses what the kubelet would refuse to start with.
Result<v1::Kubelet> effective_config(const ConfigLayers& layers, int kubernetes_minor);

}  // namespace headroom

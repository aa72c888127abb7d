// Where distributions and cloud tools keep the kubelet's settings. Pure.
#pragma once

#include "base/document/writer.h"
#include "base/result.h"

namespace headroom {

struct WrappedSettings {
  std::string wrapper;  // such as "Talos"
  std::string name;     // of the node group or profile, if it has one
  JsonValue settings = JsonValue::object();
  std::vector<std::string> replaced;     // keys that come from flags, each of which replaces its whole map
  std::vector<std::string> other_flags;  // that Headroom does not read
};

// All that the documents of the text hold.
Result<std::vector<WrappedSettings>> find_wrapped_settings(const std::string& text);

}  // namespace headroom

// Where an object keeps its pod templates and their counts. Internal to this folder.
#pragma once

#include "base/document/json.h"

namespace headroom {

struct PodSet {
  std::string part;  // empty where the object has only the one template
  Json pod_template;
  std::optional<int> replicas;
};

// Empty for an object that has none, or whose kind keeps them where Headroom does not look.
Result<std::vector<PodSet>> pod_sets_of(const std::string& kind, const Json& object);
// Absent for null.
Result<std::optional<int>> count_in(const Json& value, std::string_view field);

}  // namespace headroom

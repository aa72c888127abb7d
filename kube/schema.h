// Checks a manifest's fields against Kubernetes' own, as `kubectl --validate` does. Internal to this folder.
#pragma once

#include <map>

#include "base/document/json.h"

namespace headroom {

// For a Pod or one of Kubernetes' workloads, all of `object`; for another kind, `pod_template` alone, if it has one.
// An object that an API server has stored may have fields of a later release, unless they look like a slip.
// `newer` gains their paths.
Status check_schema(const std::string& kind, const Json& object, const Json& pod_template,
                    std::vector<std::string>& newer);

// By field, its type: the name of another, "[]" or "{}" before one, or a scalar's. Empty for a scalar.
std::map<std::string_view, std::string_view> schema_fields(std::string_view type);

// A value of one of PodSpec's fields, at `path` in another kind of object.
Status check_pod_field(std::string_view field, const Json& value, const std::string& path);

}  // namespace headroom

// Checks a manifest's fields against Kubernetes' own, as `kubectl --validate` does. Internal to this folder.
#pragma once

#include "base/document/json.h"

namespace headroom {

// For a Pod or one of Kubernetes' workloads, all of `object`; for another kind, `pod_template` alone, if it has one.
// An object that an API server has stored may have fields of a later release, unless they look like a slip.
Status check_schema(const std::string& kind, const Json& object, const Json& pod_template);

// A value of one of PodSpec's fields, at `path` in another kind of object.
Status check_pod_field(std::string_view field, const Json& value, const std::string& path);

}  // namespace headroom

// Kubernetes objects from JSON and YAML: checked, and stripped of what Headroom does not interpret. Pure.
#pragma once

#include <functional>
#include <string>

#include "document/json.h"
#include "headroom/v1/objects.pb.h"
#include "model/resources.h"

namespace headroom {

// Defaulted, as the API server would.
Result<v1::Pod> decode_pod(const Json& object);
Result<v1::Node> decode_node(const Json& object);

// For objects that were decoded as part of something else.
Status check_pod(const v1::Pod& pod);
Status check_node(const v1::Node& node);
Status check_quantities(std::string_view field, const StringMap& quantities);

// Drops what only the scheduler looks at, so that the agent neither holds it nor wakes for it.
void keep_node_side(v1::Pod& pod);

// Visits the objects in what `kubectl get -o yaml` or `-o json` printed: lists, single objects or several documents.
// The kind is empty where neither an object nor its list names one.
using ObjectVisitor = std::function<Status(const std::string& kind, const Json& object)>;
Status for_each_object(std::string_view text, const ObjectVisitor& visit);

// The one pod in a manifest: a Pod, or a workload's template. Other kinds of object beside it are passed over.
Result<v1::Pod> pod_from_manifest(std::string_view text);

}  // namespace headroom

// The node's NodeResourceTopology. Pure.
#pragma once

#include "base/document/json.h"
#include "base/document/writer.h"
#include "publish/publication.h"

namespace headroom {

// The collection's, for an empty name.
std::string topology_object_path(const std::string& node);
bool is_our_topology_object(const Json& object);
// Without its metadata. Nothing while a figure is unknown.
std::optional<JsonValue> describe_topology(const Analysis& sample);

// The publication never takes over another exporter's object.
std::unique_ptr<Publication> publish_topology_object();

}  // namespace headroom

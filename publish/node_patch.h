// Patches for what Headroom keeps on a Node. Pure.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "headroom/v1/objects.pb.h"
#include "kube/api.h"

namespace headroom {

struct NodeCondition {
  std::string type;
  std::string status;
  std::string reason;
  std::string message;
  std::string transition_time;

  bool operator==(const NodeCondition&) const = default;
};

struct NodeStatusUpdate {
  std::vector<NodeCondition> conditions;
  std::string annotation;
  std::optional<std::int64_t> exclusive_cpus;  // without it, the extended resource is removed
};

bool has_forecast_taint(const v1::Node& node);
// Whether any of our conditions, the annotation or the extended resource is there.
bool has_published_status(const v1::Node& node);

// Strategic merge patches, so that conditions of other types stay.
ApiRequest status_patch(const v1::Node& node, const NodeStatusUpdate& update, Instant now);
ApiRequest status_removal(const v1::Node& node);
// Taints are replaced as a whole list, so this names the version that it was made from, and gets 409 after a change.
ApiRequest taint_patch(const v1::Node& node, bool tainted);

}  // namespace headroom

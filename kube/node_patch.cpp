#include "kube/node_patch.h"

#include <algorithm>

#include "base/text.h"
#include "base/units.h"
#include "document/json.h"
#include "model/names.h"
#include "model/pod.h"
#include "model/resources.h"

namespace headroom {
namespace {

bool has_our_resource(const v1::Node& node) {
  return has_key(node.status().capacity(), kExclusiveCpusResource) ||
         has_key(node.status().allocatable(), kExclusiveCpusResource);
}

ApiRequest patch_of_status(const v1::Node& node, const std::string& annotation_json,
                           const std::vector<std::string>& conditions, std::optional<std::int64_t> exclusive_cpus) {
  // The kubelet copies capacity into allocatable, but is slow to drop the copy.
  std::string resources;
  if (exclusive_cpus) {
    resources = fmt::format(R"(,"capacity":{{"{}":"{}"}})", kExclusiveCpusResource, *exclusive_cpus);
  } else if (has_our_resource(node)) {
    resources = fmt::format(R"(,"capacity":{{"{0}":null}},"allocatable":{{"{0}":null}})", kExclusiveCpusResource);
  }
  return {fmt::format("/api/v1/nodes/{}/status", url_escape(node.metadata().name())), "PATCH", kStrategicMergePatch,
          fmt::format(R"({{"metadata":{{"annotations":{{"{}":{}}}}},"status":{{"conditions":[{}]{}}}}})",
                      kReportAnnotation, annotation_json, join(conditions, ","), resources)};
}

}  // namespace

bool has_forecast_taint(const v1::Node& node) {
  return std::ranges::find(node.spec().taints(), kForecastTaint, &v1::Taint::key) != node.spec().taints().end();
}

bool has_published_status(const v1::Node& node) {
  return has_key(node.metadata().annotations(), kReportAnnotation) || has_our_resource(node) ||
         find_condition(node.status().conditions(), kCpuCondition) != nullptr ||
         find_condition(node.status().conditions(), kDiskCondition) != nullptr;
}

ApiRequest status_patch(const v1::Node& node, const NodeStatusUpdate& update, double now) {
  std::vector<std::string> conditions;
  conditions.reserve(update.conditions.size());
  for (const NodeCondition& each : update.conditions) {
    conditions.push_back(fmt::format(
        R"({{"type":"{}","status":"{}","reason":{},"message":{},"lastHeartbeatTime":"{}","lastTransitionTime":{}}})",
        each.type, each.status, json_string(each.reason), json_string(each.message), format_instant(now),
        json_string(each.transition_time)));
  }
  return patch_of_status(node, json_string(update.annotation), conditions, update.exclusive_cpus);
}

ApiRequest status_removal(const v1::Node& node) {
  const auto removal = [](const char* type) { return fmt::format(R"({{"type":"{}","$patch":"delete"}})", type); };
  return patch_of_status(node, "null", {removal(kCpuCondition), removal(kDiskCondition)}, std::nullopt);
}

ApiRequest taint_patch(const v1::Node& node, bool tainted) {
  std::vector<std::string> taints;
  for (const v1::Taint& taint : node.spec().taints()) {
    if (taint.key() != kForecastTaint) taints.push_back(to_json(taint, JsonStyle::kCompact));
  }
  if (tainted) taints.push_back(fmt::format(R"({{"key":"{}","effect":"NoSchedule"}})", kForecastTaint));
  return {"/api/v1/nodes/" + url_escape(node.metadata().name()), "PATCH", kStrategicMergePatch,
          fmt::format(R"({{"metadata":{{"resourceVersion":{}}},"spec":{{"taints":[{}]}}}})",
                      json_string(node.metadata().resource_version()), join(taints, ","))};
}

}  // namespace headroom

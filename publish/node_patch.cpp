#include "publish/node_patch.h"

#include <algorithm>

#include "analysis/findings/catalogue.h"
#include "base/document/json.h"
#include "base/document/writer.h"
#include "model/names.h"

namespace headroom {
namespace {

bool has_our_resource(const v1::Node& node) {
  return has_key(node.status().capacity(), kExclusiveCpusResource) ||
         has_key(node.status().allocatable(), kExclusiveCpusResource);
}

ApiRequest node_patch(const v1::Node& node, const char* subresource, const JsonValue& patch) {
  return {"/api/v1/nodes/" + url_escape(node.metadata().name()) + subresource, "PATCH",
          "application/strategic-merge-patch+json", json_text(patch)};
}

ApiRequest patch_of_status(const v1::Node& node, const JsonValue& annotation, const JsonValue& conditions,
                           std::optional<std::int64_t> exclusive_cpus) {
  JsonValue status{{"conditions", conditions}};
  if (exclusive_cpus) {
    status["capacity"][kExclusiveCpusResource] = std::to_string(*exclusive_cpus);
  } else if (has_our_resource(node)) {
    // The kubelet copies capacity into allocatable, but is slow to drop the copy.
    status["capacity"][kExclusiveCpusResource] = status["allocatable"][kExclusiveCpusResource] = nullptr;
  }
  return node_patch(node, "/status",
                    {{"metadata", {{"annotations", {{kReportAnnotation, annotation}}}}}, {"status", status}});
}

}  // namespace

bool has_forecast_taint(const v1::Node& node) {
  return std::ranges::count(node.spec().taints(), kForecastTaint, &v1::Taint::key) > 0;
}

bool has_published_status(const v1::Node& node) {
  const auto is_shown = [&](const ConditionKind& kind) {
    return find_condition(node.status().conditions(), kind.type) != nullptr;
  };
  return has_key(node.metadata().annotations(), kReportAnnotation) || has_our_resource(node) ||
         std::ranges::any_of(condition_kinds(), is_shown);
}

ApiRequest status_patch(const v1::Node& node, const NodeStatusUpdate& update, Instant now) {
  JsonValue conditions;
  for (const NodeCondition& each : update.conditions) {
    conditions.push_back({{"type", each.type},
                          {"status", each.status},
                          {"reason", each.reason},
                          {"message", each.message},
                          {"lastHeartbeatTime", format_instant(now)},
                          {"lastTransitionTime", each.transition_time}});
  }
  return patch_of_status(node, update.annotation, conditions, update.exclusive_cpus);
}

ApiRequest status_removal(const v1::Node& node) {
  JsonValue conditions;
  for (const ConditionKind& kind : condition_kinds()) conditions.push_back({{"type", kind.type}, {"$patch", "delete"}});
  return patch_of_status(node, nullptr, conditions, std::nullopt);
}

ApiRequest taint_patch(const v1::Node& node, bool tainted) {
  JsonValue taints = JsonValue::array();
  for (const v1::Taint& taint : node.spec().taints()) {
    if (taint.key() != kForecastTaint) taints.push_back(JsonValue::parse(to_json(taint, JsonStyle::kCompact)));
  }
  if (tainted) taints.push_back({{"key", kForecastTaint}, {"effect", "NoSchedule"}});
  return node_patch(
      node, "",
      {{"metadata", {{"resourceVersion", node.metadata().resource_version()}}}, {"spec", {{"taints", taints}}}});
}

}  // namespace headroom

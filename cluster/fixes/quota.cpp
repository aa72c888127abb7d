#include "cluster/fixes/quota.h"

#include "analysis/fixes/edits.h"
#include "base/text.h"
#include "cluster/scheduler/quotas.h"
#include "model/round_amounts.h"

namespace headroom {

std::vector<v1::Fix> fixes_for_quota(const Quota& quota, const ResourceList& needed,
                                     const std::function<bool(const Quota&)>& passes) {
  // Rancher writes its quotas anew from the project's.
  if (quota.cluster_wide || quota.from_rancher || needed.empty()) return {};
  JsonValue operations = JsonValue::array();
  std::vector<std::string> raises;
  for (const auto& [key, amount] : needed) {
    const auto parsed = parse_quota_key(key);
    const std::string raised = (parsed ? round_up(parsed->resource, amount) : amount).str();
    operations.push_back(operation("add", "/spec/hard/" + path_key(key), raised));
    raises.push_back(fmt::format("{} to {}", key, raised));
  }
  const auto [ns, name] = split_once(quota.name, '/');
  const Remedy raise{Disruption::kPolicy,
                     fmt::format("In the quota {}, raise {}.", quota.name, join(raises, " and ")),
                     {patch_edit("ResourceQuota", ns, std::string(name), operations)},
                     {"Any pod of the namespace can use the room."}};
  return find_fixes({[&](const std::vector<v1::Edit>& edits) -> Trial {
    if (edits.empty()) return {.remedies = {raise}};
    internal::v1::ResourceQuota object;
    quota.hard.write(*object.mutable_spec()->mutable_hard());
    Quota edited = quota;
    edited.hard = {};
    return {.passes =
                apply_patch(edits.front(), object) && edited.hard.read("hard", object.spec().hard()) && passes(edited)};
  }});
}

}  // namespace headroom

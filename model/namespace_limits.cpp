#include "model/namespace_limits.h"

#include "model/pod.h"

namespace headroom {

Result<Quota> Quota::parse(const internal::v1::ResourceQuota& object) {
  Quota quota{qualified_name(object.metadata()), {std::string(namespace_of(object.metadata()))}};
  quota.from_rancher = has_key(object.metadata().labels(), "resourcequota.management.cattle.io/default-resource-quota");
  const auto& selected = object.spec().scope_selector().match_expressions();
  quota.scopes.assign(selected.begin(), selected.end());
  for (const std::string& name : object.spec().scopes()) {
    quota.scopes.emplace_back().set_scope_name(name);
    quota.scopes.back().set_operator_("Exists");
  }
  HEADROOM_TRY(quota.hard.read("spec.hard", object.spec().hard()));
  if (object.status().hard().empty()) return quota;
  quota.hard = {};
  HEADROOM_TRY(quota.hard.read("status.hard", object.status().hard()));
  HEADROOM_TRY(quota.used.emplace().read("status.used", object.status().used()));
  return quota;
}

Result<Quota> Quota::parse(const internal::v1::ClusterResourceQuota& object) {
  internal::v1::ResourceQuota plain;
  *plain.mutable_spec() = object.spec().quota();
  *plain.mutable_status() = object.status().total();
  auto quota = parse(plain);
  if (!quota) return quota;
  quota->name = object.metadata().name();
  quota->cluster_wide = true;
  quota->namespaces.clear();
  for (const auto& member : object.status().namespaces()) quota->namespaces.insert(member.namespace_());
  return quota;
}

Result<std::vector<Limits>> Limits::parse(const internal::v1::LimitRange& object) {
  std::vector<Limits> all;
  for (const internal::v1::LimitRange::Item& item : object.spec().limits()) {
    if (item.type() != "Container" && item.type() != "Pod") continue;
    Limits& limits = all.emplace_back(Limits{qualified_name(object.metadata()), item.type() == "Container"});
    for (const auto& [amounts, text] : {std::pair(&limits.min, &item.min()),
                                        {&limits.max, &item.max()},
                                        {&limits.default_limit, &item.default_limit()},
                                        {&limits.default_request, &item.default_request()},
                                        {&limits.ratio, &item.max_limit_request_ratio()}}) {
      HEADROOM_TRY(amounts->read("spec.limits", *text));
    }
    // The API server completes a stored range in this order; one that was typed into a file may not be complete.
    limits.default_limit.fill(limits.max);
    limits.default_request.fill(limits.default_limit);
    limits.default_request.fill(limits.min);
  }
  return all;
}

}  // namespace headroom

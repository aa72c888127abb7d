#include "kube/cluster.h"

#include <set>

#include "base/clock.h"
#include "base/text.h"
#include "base/units.h"
#include "kube/list.h"
#include "kube/objects.h"

namespace headroom {
namespace {

using internal::v1::Cluster;

struct ListedKind {
  const char* kind;
  const char* group_path;
  const char* resource;
};

constexpr const char* kKubeVirtPath = "/apis/kubevirt.io/v1";
constexpr std::array<ListedKind, 7> kListedKinds{{
    {"Node", "/api/v1", "nodes"},
    {"Pod", "/api/v1", "pods"},
    {"ResourceQuota", "/api/v1", "resourcequotas"},
    {"LimitRange", "/api/v1", "limitranges"},
    {"PodDisruptionBudget", "/apis/policy/v1", "poddisruptionbudgets"},
    {"VirtualMachineInstance", kKubeVirtPath, "virtualmachineinstances"},
    {"KubeVirt", kKubeVirtPath, "kubevirts"},
}};

template <class Object>
Status add_decoded(Result<Object> object, google::protobuf::RepeatedPtrField<Object>& list) {
  if (!object) return object.error();
  list.Add(*std::move(object));
  return {};
}

Status check_quantities(std::string_view field, const StringMap& quantities) {
  return ResourceList().read(field, quantities);
}

Status add_quota(const Json& object, internal::v1::ResourceQuota& quota) {
  HEADROOM_TRY(object.decode(quota));
  HEADROOM_TRY(check_quantities("spec.hard", quota.spec().hard()));
  HEADROOM_TRY(check_quantities("status.hard", quota.status().hard()));
  return check_quantities("status.used", quota.status().used());
}

Status add_limit_range(const Json& object, internal::v1::LimitRange& range) {
  HEADROOM_TRY(object.decode(range));
  for (const auto& item : range.spec().limits()) {
    for (const StringMap* amounts :
         {&item.min(), &item.max(), &item.default_limit(), &item.default_request(), &item.max_limit_request_ratio()}) {
      HEADROOM_TRY(check_quantities("spec.limits", *amounts));
    }
  }
  return {};
}

Status add_other(const std::string& kind, const Json& object, Cluster& cluster) {
  if (kind == "ResourceQuota") return add_quota(object, *cluster.add_quotas());
  if (kind == "LimitRange") return add_limit_range(object, *cluster.add_limit_ranges());
  if (kind == "PodDisruptionBudget") return object.decode(*cluster.add_budgets());
  if (kind == "VirtualMachineInstance") return object.decode(*cluster.add_vms());
  if (kind == "KubeVirt") return object.decode(*cluster.add_kubevirts());
  return kind.empty() ? failure("it has no kind") : Status();
}

Status add_object(const std::string& kind, const Json& object, Cluster& cluster) {
  if (kind == "Node") return add_decoded(decode_node(object), *cluster.mutable_nodes());
  if (kind == "Pod") return add_decoded<v1::Pod>(decode_listed_pod(object), *cluster.mutable_pods());
  return add_other(kind, object, cluster)
      .within(fmt::format("{} {}", kind.empty() ? "object" : printable(kind),
                          in_quotes(object["metadata"]["name"].text())));
}

// False if the server is out of reach, so that further lists are pointless.
bool list_kind(ApiClient& client, const ListedKind& listed, ListQuery query, Cluster& cluster) {
  query.path = fmt::format("{}/{}", listed.group_path, listed.resource);
  query.retries = 5;
  const auto failed =
      list_objects(client, query, [&](const Json& object) { return add_object(listed.kind, object, cluster); }).failure;
  if (!failed) return true;
  if (std::string_view(listed.group_path) == kKubeVirtPath) {
    // Rights are checked before existence, but anyone may ask whether a group is served.
    if (failed->status == 404 || (failed->status == 403 && client.send({kKubeVirtPath}).status == 404)) return true;
  }
  cluster.add_unreadable(
      failed->status == 403
          ? fmt::format("the right to list {} across the cluster is missing ({})", listed.resource, failed->problem())
          : fmt::format("{} could not be listed: {}", listed.resource, failed->problem()));
  if (std::string_view(listed.kind) == "Node") cluster.clear_nodes();
  return failed->status != 0 && failed->status != 401;
}

}  // namespace

Result<Cluster> cluster_from_objects(std::string_view text) {
  Cluster cluster;
  std::set<std::string> seen;  // lists that were joined can repeat an object
  HEADROOM_TRY(for_each_object(text, [&](const std::string& kind, const Json& object) {
    const Json metadata = object["metadata"];
    const bool repeated =
        !seen.insert(fmt::format("{}/{}/{}", kind, metadata["namespace"].text(), metadata["name"].text())).second;
    return repeated && !metadata["name"].is_null() ? Status() : add_object(kind, object, cluster);
  }));
  // Not the newest, which one node whose clock is ahead would set.
  std::vector<Instant> heartbeats;
  for (const v1::Node& node : cluster.nodes()) {
    const auto& conditions = node.status().conditions();
    std::optional<Instant> newest;
    for (const v1::Condition& condition : conditions)
      newest = std::max(newest, parse_instant(condition.last_heartbeat_time()));
    const v1::Condition* ready = find_condition(conditions, "Ready");
    if (newest && (ready == nullptr || ready->status() != "Unknown"))
      heartbeats.push_back(std::min(*newest, wall_time()));
  }
  std::ranges::sort(heartbeats);
  if (!heartbeats.empty()) cluster.set_time(unix_seconds(heartbeats[heartbeats.size() / 2]));
  return cluster;
}

Cluster list_nodes(ApiClient& client, const std::string& label_selector, const std::string& name) {
  Cluster cluster;
  list_kind(client, kListedKinds[0],
            {.field_selector = name.empty() ? "" : "metadata.name=" + name, .label_selector = label_selector}, cluster);
  cluster.set_time(unix_seconds(wall_time()));
  return cluster;
}

Cluster list_cluster(ApiClient& client) {
  Cluster cluster;
  for (const ListedKind& listed : kListedKinds) {
    if (!list_kind(client, listed, {}, cluster)) break;
  }
  cluster.set_time(unix_seconds(wall_time()));
  return cluster;
}

}  // namespace headroom

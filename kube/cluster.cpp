#include "kube/cluster.h"

#include <unordered_set>

#include "base/clock.h"
#include "base/text.h"
#include "base/units.h"
#include "kube/cluster_objects.h"
#include "kube/list.h"
#include "model/releases.h"

namespace headroom {
namespace {

// From its cache, pods cost the server half as much. But the cache sends no pages, so the reply must come within one
// request's time, and an older server would build all of it in memory. No server is older than its kubelets.
bool lists_pods_from_cache(const ClusterQuery& wanted, const Cluster& cluster) {
  constexpr std::size_t kMostNodes = 1000;
  return wanted.node_labels.empty() && cluster.nodes().size() <= kMostNodes &&
         std::ranges::any_of(cluster.nodes(),
                             [](const ClusterNode* each) { return each->node->minor >= since::kStreamedLists; });
}

// False if the server is out of reach, so that further lists are pointless.
bool list_kind(Api& api, const ClusterKind& listed, const ClusterQuery& wanted, Cluster& cluster) {
  ListQuery query{.path = fmt::format("{}/{}", listed.group_path, listed.resource), .retries = 5};
  if (listed.kind == "Node") query.label_selector = wanted.node_labels;
  if (!wanted.node_name.empty() && (listed.kind == "Node" || listed.kind == "Pod"))
    query.field_selector = (listed.kind == "Node" ? "metadata.name=" : "spec.nodeName=") + wanted.node_name;
  if (!wanted.node_name.empty() && listed.kind == "NodeMetrics")
    query.field_selector = "metadata.name=" + wanted.node_name;
  // Only a drain waits for pods that have ended, and only a report counts those that were rejected.
  if (listed.kind == "Pod" && wanted.node_name.empty() && wanted.reach > Reach::kNodesAndPods &&
      wanted.reach < Reach::kDrain)
    query.field_selector = "status.phase!=Succeeded,status.phase!=Failed";
  if (listed.kind == "Pod" && !wanted.peek) {
    query.from_cache = lists_pods_from_cache(wanted, cluster);
    query.on_pod = [&](const v1::Pod& pod) {
      if (wanted.on_object) wanted.on_object(listed.resource);
      cluster.add_pod(pod);
    };
  }
  const auto failed = list_objects(api, query, [&](const Json& object) -> Status {
                        if (wanted.on_object) wanted.on_object(listed.resource);
                        if (wanted.peek) HEADROOM_TRY(wanted.peek(std::string(listed.kind), object));
                        return add_to_cluster(listed.kind, object, cluster);
                      }).failure;
  // No verdict rests on what is used.
  if (listed.kind == "NodeMetrics") return true;
  if (!failed) {
    cluster.read.emplace(listed.resource);
    return true;
  }
  cluster.read.erase(listed.resource);
  // Rights are checked before existence, but anyone may ask whether a group is served.
  const bool add_on = contains(listed.group_path, ".");
  if (add_on && (failed->status == 404 || (failed->status == 403 && api.send({listed.group_path}).status == 404)))
    return true;
  const std::string why =
      failed->status == 403
          ? fmt::format("the right to list {} across the cluster is missing ({})", listed.resource, failed->problem())
          : fmt::format("{} could not be listed: {}", listed.resource, failed->problem());
  const bool reachable = failed->status != 0 && failed->status != 401;
  // What is listed only for VMs' sake, or for defaults, does not stop an answer about placement.
  const bool essential = listed.essential && (wanted.reach == Reach::kDrain || listed.kind == "Node" ||
                                              (listed.kind == "Pod" && wanted.reach > Reach::kNodesAndPods));
  if (essential || !reachable) {
    cluster.unreadable.push_back(why);
  } else {
    cluster.unlisted[listed.resource] = why;
  }
  return reachable;
}

// Not the newest, which one node whose clock is ahead would set.
std::optional<Instant> median_heartbeat(const Cluster& cluster) {
  std::vector<Instant> heartbeats;
  for (const ClusterNode* cluster_node : cluster.nodes()) {
    const auto& conditions = cluster_node->object().status().conditions();
    std::optional<Instant> newest;
    for (const v1::Condition& condition : conditions)
      newest = std::max(newest, parse_instant(condition.last_heartbeat_time()));
    const v1::Condition* ready = find_condition(conditions, "Ready");
    if (newest && (ready == nullptr || ready->status() != "Unknown"))
      heartbeats.push_back(std::min(*newest, wall_time()));
  }
  std::ranges::sort(heartbeats);
  return heartbeats.empty() ? std::nullopt : std::optional(heartbeats[heartbeats.size() / 2]);
}

}  // namespace

Status read_cluster(const std::function<Status(const ObjectVisitor&)>& objects, Cluster& cluster) {
  std::unordered_set<std::string> seen;  // lists that were joined can repeat an object
  HEADROOM_TRY(objects([&](const std::string& kind, const Json& object) {
    constexpr std::size_t kMostObjects = 1'000'000;
    if (seen.size() > kMostObjects) return Status(failure("it holds more than the limit of {} objects", kMostObjects));
    if (kind == "Event") return Status();
    const Json metadata = object["metadata"];
    const std::string name = metadata["name"].text();
    const bool repeated = !seen.insert(fmt::format("{}/{}/{}/{}", kind == "Node" ? object["apiVersion"].view() : "",
                                                   kind, metadata["namespace"].view(), name))
                               .second;
    return repeated && !name.empty() ? Status() : add_to_cluster(kind, object, cluster);
  }));
  cluster.time = median_heartbeat(cluster);
  return {};
}

void list_cluster(Api& api, const ClusterQuery& query, Cluster& cluster) {
  for (const ClusterKind& listed : cluster_kinds()) {
    const bool for_vms = query.with_vms && std::string_view(listed.group_path).starts_with("/apis/kubevirt.io/");
    const bool of_volumes = contains(listed.resource, "volume") || contains(listed.group_path, "storage");
    if ((listed.reach > query.reach && !for_vms) || (query.reach == Reach::kDrain && !listed.bears_on_drain(cluster)) ||
        (of_volumes && !query.with_volumes) || (listed.kind == "NodeMetrics" && query.reach != Reach::kNodesAndPods) ||
        (listed.kind == "Node" && cluster.has_read("nodes")))
      continue;
    if (!list_kind(api, listed, query, cluster)) break;
  }
  cluster.origin = Cluster::Origin::kServer;
  cluster.time = wall_time();
}

void get_nodes(Api& api, const std::set<std::string>& names, Cluster& cluster) {
  for (const std::string& name : names) {
    const ApiReply reply = api.send({"/api/v1/nodes/" + url_escape(name)});
    if (reply.ok()) static_cast<void>(add_to_cluster("Node", Json::parse(reply.body).value_or({}), cluster));
  }
  cluster.origin = Cluster::Origin::kServer;
  cluster.time = wall_time();
}

}  // namespace headroom

#include "cli/cluster_source.h"

#include <thread>

#include "analysis/accounts.h"
#include "analysis/analyze.h"
#include "base/text.h"
#include "cli/progress.h"
#include "collect/kubelet_proxy.h"
#include "model/selectors.h"
#include "summary/read_back.h"

namespace headroom {

Result<std::shared_ptr<Credentials>> operator_credentials(const Options& options) {
  auto credentials = Credentials::for_user(options.kubeconfig, options.context);
  if (!credentials) return failure("no kubeconfig was found: give --kubeconfig, or set KUBECONFIG");
  HEADROOM_TRY(credentials->current());
  return credentials;
}

std::string node_named(std::string_view argument) {
  return printable(argument.starts_with("node/") || argument.starts_with("nodes/") ? split_once(argument, '/').second
                                                                                   : argument);
}

Error no_such_node(std::string_view name) { return failure("there is no Node named {}", in_quotes(name)); }

std::optional<PodOwner> owner_of(const Manifest& manifest) {
  if (manifest.kind == "Pod") return PodOwner::of(*manifest.pod.object);
  if (manifest.is_part) return std::nullopt;
  auto owner = PodOwner::named(manifest.kind, manifest.pod.metadata());
  if (owner) owner->name = manifest.name;
  return owner;
}

Result<ApiClient*> ClusterSource::api() {
  if (!options_.objects.empty()) return static_cast<ApiClient*>(nullptr);
  if (!client_) {
    const auto credentials = operator_credentials(options_);
    if (!credentials) return credentials.error();
    context_namespace_ = (*credentials)->current().value_or({}).default_namespace;
    credentials_ = *credentials;
    client_.emplace(credentials_);
  }
  return &*client_;
}

std::string ClusterSource::default_namespace() {
  return !options_.ns.empty() ? options_.ns : context_namespace_.empty() ? "default" : context_namespace_;
}

Status ClusterSource::read(ClusterQuery query, const ObjectVisitor& peek) {
  const auto server = api();
  if (!server) return server.error();
  Progress progress;
  std::int64_t count = 0;
  query.on_object = [&](std::string_view what) {
    if (++count % 100 == 0) progress.show(fmt::format("Reading {}: {} objects so far", what, count));
  };
  if (*server != nullptr) {
    query.peek = peek;
    list_cluster(**server, query, cluster);
    if (query.reach == Reach::kNodes) evicted_agents_.ask(**server, cluster);
    return {};
  }
  const auto objects = [&](const ObjectVisitor& add) {
    const auto visit = [&](const std::string& kind, const Json& object) {
      query.on_object("the file");
      if (kind == "Pod") evicted_agents_.see(object);
      const Status seen = peek ? peek(kind, object) : Status();
      return seen ? add(kind, object) : seen;
    };
    return bundle_.read(options_.objects, visit, query.node_name).within(options_.objects);
  };
  HEADROOM_TRY(read_cluster(objects, cluster));
  bundle_.finish(cluster);
  if (!cluster.nodes().empty() || !options_.pod.empty()) return {};
  return failure("{}: it holds no Nodes{}", options_.objects,
                 cluster.notes.empty() ? "" : "; " + cluster.notes.front());
}

Result<std::vector<const ClusterNode*>> ClusterSource::chosen_nodes(const v1::LabelSelector& selector) const {
  std::vector<const ClusterNode*> nodes;
  for (const std::string& argument : options_.nodes) {
    const ClusterNode* cluster_node = cluster.find_node(node_named(argument));
    if (cluster_node == nullptr && cluster.unreadable.empty()) return no_such_node(node_named(argument));
    if (cluster_node != nullptr && std::ranges::count(nodes, cluster_node) == 0) nodes.push_back(cluster_node);
  }
  if (!options_.nodes.empty()) return nodes;
  std::ranges::copy_if(cluster.nodes(), std::back_inserter(nodes), [&](const ClusterNode* cluster_node) {
    return selects(selector, cluster_node->node->labels());
  });
  if (nodes.empty() && cluster.unreadable.empty())
    return failure("no Node matches {}", options_.selector.empty() ? "its selector" : in_quotes(options_.selector));
  return nodes;
}

bool ClusterSource::is_judged_without_agent(const ClusterNode& cluster_node) const {
  const v1::Fleet::Node row = report_of(cluster_node);
  if (options_.objects.empty()) return row.agent() == v1::Fleet::Node::MISSING;
  return bundle_.has_topology(cluster_node.name) || (row.agent() != v1::Fleet::Node::FRESH && !row.has_agent_evicted());
}

Status ClusterSource::read_pods_for(const std::vector<const ClusterNode*>& nodes) {
  const auto lacks_agent = [&](const ClusterNode* each) { return is_judged_without_agent(*each); };
  if (!options_.objects.empty() || std::ranges::none_of(nodes, lacks_agent)) return {};
  return read({.reach = Reach::kNodesAndPods, .node_name = nodes.size() == 1 ? nodes.front()->name : ""});
}

v1::Snapshot ClusterSource::snapshot_of(const ClusterNode& cluster_node, Api* api) const {
  v1::Snapshot snapshot = bundle_.snapshot_of(cluster_node, cluster);
  if (api != nullptr) ask_kubelet(*api, kubelets_refused_, snapshot);
  return snapshot;
}

void ClusterSource::ask_each(const std::vector<const ClusterNode*>& nodes,
                             const std::function<void(ApiClient*, std::size_t)>& ask) const {
  const int at_once = credentials_ ? 8 : 1;
  std::atomic<std::size_t> taken = 0;
  const auto work = [&](Progress* progress) {
    std::optional<ApiClient> client;
    if (credentials_) client.emplace(credentials_);
    for (std::size_t index = taken++; index < nodes.size(); index = taken++) {
      if (progress != nullptr) progress->show(fmt::format("Node {} of {}", index + 1, nodes.size()));
      ask(client ? &*client : nullptr, index);
    }
  };
  Progress progress;
  std::vector<std::jthread> others;
  for (int each = 1; each < at_once; ++each) others.emplace_back(work, nullptr);
  work(&progress);
}

v1::Fleet::Node ClusterSource::report_of(const ClusterNode& cluster_node) const {
  v1::Fleet::Node row = read_report(*cluster_node.node, cluster.time.value_or(Instant()));
  if (const auto message = row.has_report() ? evicted_agents_.on(cluster_node.name) : std::nullopt) {
    row.set_agent(v1::Fleet::Node::STALE);
    row.set_agent_evicted(*message);
  }
  const Node& node = *cluster_node.node;
  ResourceList published;
  const bool is_listed = cluster.has_read("pods") && (!cluster.missing_pods || cluster_node.has_all_pods);
  const bool is_published =
      row.agent() == v1::Fleet::Node::FRESH && published.read("", row.report().requested()) && !published.empty();
  const ResourceList* requested = is_published ? &published : is_listed ? cluster_node.requested.get() : nullptr;
  for (v1::ResourceAccount& each :
       account_resources({node.capacity, node.allocatable, requested, nullptr, cluster_node.used}))
    *row.add_resources() = std::move(each);
  return row;
}

ClusterView ClusterSource::view() const {
  std::map<std::string, NodeCapacity> assessed;
  for (const ClusterNode* cluster_node : cluster.nodes()) {
    if (!bundle_.has_topology(cluster_node->name) || report_of(*cluster_node).agent() == v1::Fleet::Node::FRESH)
      continue;
    const Analysis node(snapshot_of(*cluster_node));
    if (node.facts.capacity.policy.get() != nullptr) assessed.emplace(cluster_node->name, node.facts.capacity);
  }
  return ClusterView(cluster, assessed);
}

}  // namespace headroom

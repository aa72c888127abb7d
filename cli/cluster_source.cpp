#include "cli/cluster_source.h"

#include <filesystem>

#include "analysis/analyze.h"
#include "base/file.h"
#include "base/text.h"
#include "cli/progress.h"
#include "model/selectors.h"
#include "publish/read_back.h"

namespace headroom {
namespace {

// A dump starts with a typed list, and has logs between its lists.
bool is_large_list(const std::string& path) {
  std::error_code error;
  const std::uintmax_t size = std::filesystem::file_size(path, error);
  bool opens_object = false;
  if (error || size <= kMaxFileBytes) return false;
  static_cast<void>(read_in_pieces(path, [&](std::string_view piece) {
    opens_object = piece.starts_with('{') && trim(piece.substr(1)).starts_with('"') &&
                   !contains(piece.substr(0, 100), R"("kind": "NodeList")");
    return Error{"the first piece tells"};
  }));
  return opens_object;
}

Status visit_objects(const std::string& path, Bundle& bundle, const ObjectVisitor& visit) {
  if (const Status status = bundle.read(path, visit); status || !status.error().absent) return status.within(path);
  if (is_large_list(path))
    return for_each_streamed_object([&](const PieceVisitor& feed) { return read_in_pieces(path, feed); }, visit)
        .within(path);
  const auto text = read_user_file(path, kMaxListBytes);
  if (!text) return text.error();
  return (Bundle::is_dump(*text) ? bundle.read_dump(*text, visit) : for_each_object(*text, visit)).within(path);
}

}  // namespace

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

Result<Api*> ClusterSource::api() {
  if (!options_.objects.empty()) return static_cast<Api*>(nullptr);
  if (!client_) {
    const auto credentials = operator_credentials(options_);
    if (!credentials) return credentials.error();
    context_namespace_ = (*credentials)->current().value_or({}).default_namespace;
    credentials_ = *credentials;
    client_.emplace(credentials_);
  }
  return static_cast<Api*>(&*client_);
}

std::string ClusterSource::default_namespace() {
  return !options_.space.empty() ? options_.space : context_namespace_.empty() ? "default" : context_namespace_;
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
    list_cluster(**server, query, cluster);
    if (query.reach == Reach::kNodes) evicted_agents_.ask(**server, cluster);
    return {};
  }
  const auto objects = [&](const ObjectVisitor& add) {
    return visit_objects(options_.objects, bundle_, [&](const std::string& kind, const Json& object) {
      query.on_object("the file");
      if (kind == "Pod") evicted_agents_.see(object);
      const Status seen = peek ? peek(kind, object) : Status();
      return !seen || (query.reach == Reach::kNodes && kind == "Pod" && !is_bundle()) ? seen : add(kind, object);
    });
  };
  HEADROOM_TRY(read_cluster(objects, cluster));
  bundle_.finish(cluster);
  if (!cluster.nodes().empty() || peek) return {};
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

bool ClusterSource::is_judged_from_files(const ClusterNode& cluster_node) const {
  const v1::Fleet::Node row = report_of(cluster_node);
  return !options_.objects.empty() && (bundle_.has_topology(cluster_node.name) ||
                                       (row.agent() != v1::Fleet::Node::FRESH && !row.has_agent_evicted()));
}

v1::Fleet::Node ClusterSource::report_of(const ClusterNode& cluster_node) const {
  v1::Fleet::Node row = read_report(*cluster_node.node, cluster.time.value_or(Instant()));
  if (const auto message = row.has_report() ? evicted_agents_.on(cluster_node.name) : std::nullopt) {
    row.set_agent(v1::Fleet::Node::STALE);
    row.set_agent_evicted(*message);
  }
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

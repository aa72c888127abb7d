// cleanup: the one command that writes.
#include "base/text.h"
#include "cli/cluster_source.h"
#include "model/selectors.h"
#include "publish/node_patch.h"
#include "publish/topology_object.h"

namespace headroom {
namespace {

Status clean_node(ApiClient& client, v1::Node node) {
  constexpr int kMostTries = 5;
  // The removal can be repeated, and its reply is the Node as it is now.
  for (int tries = 0; tries < kMostTries; ++tries) {
    const ApiReply removed = client.send(status_removal(node));
    const auto json = Json::parse(removed.body);
    if (!removed.ok() || !json) return Error{removed.problem()};
    node = decode_node(*json).value_or(node);
    if (!has_forecast_taint(node)) return {};
    const ApiReply lifted = client.send(taint_patch(node, false));
    if (lifted.status != 409) return lifted.ok() ? Status() : Error{lifted.problem()};
  }
  return failure("its taints keep changing");
}

// Nothing where there is none of ours. Whoever may not read it has had none written with their rights.
Result<std::optional<ApiRequest>> topology_object_removal(ApiClient& client, const std::string& node) {
  const ApiReply reply = client.send({topology_object_path(node)});
  if (reply.status != 403 && reply.status != 404) HEADROOM_TRY(reply.outcome());
  const Json object = Json::parse(reply.body).value_or({});
  if (!is_our_topology_object(object)) return std::optional<ApiRequest>();
  return std::optional(ApiRequest{topology_object_path(node), "DELETE", "application/json",
                                  json_text({{"preconditions", {{"uid", object["metadata"]["uid"].text()}}}})});
}

// Whether there was anything.
Result<bool> remove_traces(ApiClient& client, const v1::Node& node, bool dry_run) {
  const auto removal = topology_object_removal(client, node.metadata().name());
  if (!removal) return removal.error();
  const bool marked = has_published_status(node) || has_forecast_taint(node);
  if (marked && !dry_run) HEADROOM_TRY(clean_node(client, node));
  if (*removal && !dry_run) HEADROOM_TRY(client.send(**removal).outcome());
  return marked || *removal;
}

}  // namespace

Exit run_cleanup(const Options& options) {
  if (options.nodes.empty() == (!options.all && options.selector.empty())) {
    return complain(Exit::kBadInput, failure("name the Nodes to clean, or give --all or --selector"));
  }
  if (const auto selector = parse_selector(options.selector); !selector)
    return complain(Exit::kBadInput, selector.error());
  const auto credentials = operator_credentials(options);
  if (!credentials) return complain(Exit::kBadInput, credentials.error());
  ApiClient client(*credentials);

  // A node's own credentials may list only that Node.
  std::vector<v1::Node> nodes;
  for (const std::string& name : options.nodes.empty() ? std::vector<std::string>{""} : options.nodes) {
    Cluster found;
    list_cluster(client, {.node_labels = options.selector, .node_name = name}, found);
    if (!found.unreadable.empty()) return complain(Exit::kUnknown, Error{found.unreadable.front()});
    if (found.nodes().empty() && !name.empty()) return complain(Exit::kBadInput, no_such_node(name));
    for (const ClusterNode* cluster_node : found.nodes()) nodes.push_back(cluster_node->object());
  }
  Exit status = Exit::kWell;
  for (const v1::Node& node : nodes) {
    const auto marked = remove_traces(client, node, options.dry_run);
    if (!marked) {
      status = complain(Exit::kUnknown, marked.error().within(node.metadata().name()));
      continue;
    }
    const char* outcome = !*marked ? "nothing to remove" : options.dry_run ? "would be cleaned" : "cleaned";
    status = print_text(fmt::format("{}: {}\n", printable(node.metadata().name()), outcome), status);
  }
  return status;
}

}  // namespace headroom

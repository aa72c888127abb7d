// nodes, drain and cleanup: the commands that use the operator's rights.
#include <algorithm>

#include "analysis/cluster/drain.h"
#include "analysis/cluster/fleet.h"
#include "base/file.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/render.h"
#include "kube/cluster.h"
#include "kube/objects.h"
#include "model/names.h"
#include "model/selectors.h"
#include "publish/node_patch.h"
#include "publish/read_back.h"
#include "publish/topology_object.h"

namespace headroom {
namespace {

using internal::v1::Cluster;

Result<std::shared_ptr<Credentials>> operator_credentials(const Options& options) {
  auto credentials = Credentials::for_user(options.kubeconfig, options.context);
  if (!credentials) return failure("no kubeconfig was found: give --kubeconfig, or set KUBECONFIG");
  HEADROOM_TRY(credentials->current());
  return credentials;
}

Result<Cluster> load_cluster(const Options& options, const std::function<Cluster(ApiClient&)>& list) {
  if (options.objects.empty()) {
    const auto credentials = operator_credentials(options);
    if (!credentials) return credentials.error();
    ApiClient client(*credentials);
    return list(client);
  }
  const auto text = read_user_file(options.objects, kMaxListBytes);
  if (!text) return text.error();
  auto cluster = cluster_from_objects(*text);
  if (!cluster) return cluster.error().within(options.objects);
  if (cluster->nodes().empty()) return failure("{}: it holds no Nodes", options.objects);
  return cluster;
}

// A file cannot show whether a kind was asked for and had no objects, or was forgotten.
void note_absent_kinds(const Cluster& cluster, v1::Drain& drain) {
  std::vector<std::string> absent;
  if (cluster.budgets().empty()) absent.emplace_back("poddisruptionbudgets");
  if (!cluster.vms().empty() && cluster.quotas().empty()) absent.emplace_back("resourcequotas");
  if (!cluster.vms().empty() && cluster.limit_ranges().empty()) absent.emplace_back("limitranges");
  if (!absent.empty())
    drain.add_assumptions(fmt::format("The cluster has none of what the file leaves out: {}.", join(absent)));
}

Exit fleet_status(const v1::Fleet& fleet) {
  bool unknown = fleet.has_unknown() || fleet.totals().stale_agents() > 0 ||
                 (fleet.totals().nodes() > 0 && fleet.totals().missing_agents() == fleet.totals().nodes());
  for (const v1::Fleet::Node& node : fleet.nodes()) {
    if (node.agent() != v1::Fleet::Node::FRESH) continue;
    if (worst_severity(node.report()) >= v1::Finding::WARNING) return Exit::kFound;
    unknown = unknown || !node.report().failed_sources().empty();
  }
  return unknown ? Exit::kUnknown : Exit::kWell;
}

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

Exit run_nodes(const Options& options) {
  const auto selector = parse_selector(options.selector);
  if (!selector) return complain(Exit::kBadInput, selector.error());
  const auto cluster = load_cluster(options, [&](ApiClient& client) { return list_nodes(client, options.selector); });
  if (!cluster) return complain(Exit::kBadInput, cluster.error());
  std::vector<v1::Fleet::Node> nodes;
  for (const v1::Node& node : cluster->nodes()) {
    if (selects(*selector, node.metadata().labels()))
      nodes.push_back(read_report(*Node::parse(node), from_unix(cluster->time())));
  }
  v1::Fleet fleet;
  if (cluster->unreadable().empty()) {
    fleet = total_fleet(std::move(nodes));
  } else {
    fleet.set_unknown(cluster->unreadable(0));
  }
  return print_answer(
      options, fleet, [&](Page& page) { render_fleet(fleet, page); }, fleet_status(fleet));
}

Exit run_drain(const Options& options) {
  const auto pods = parse_selector(options.pod_selector);
  const auto targets = parse_selector(options.selector);
  if (!pods || !targets) return complain(Exit::kBadInput, pods ? targets.error() : pods.error());
  const auto cluster = load_cluster(options, list_cluster);
  if (!cluster) return complain(Exit::kBadInput, cluster.error());
  const std::string& named = options.nodes.front();
  DrainQuery query{printable(named.starts_with("node/") ? named.substr(5) : named), *pods, *targets};
  AdmissionReader reader;
  for (const v1::Node& object : cluster->nodes()) {
    const Node node = *Node::parse(object);
    const v1::Fleet::Node described = read_report(node, from_unix(cluster->time()));
    query.capacities.emplace(node.name(), published_capacity(node, described, reader));
    if (described.agent() == v1::Fleet::Node::FRESH) query.reports[described.name()] = described.report();
  }
  auto drain = check_drain(*cluster, query);
  if (!drain) return complain(Exit::kBadInput, drain.error());
  if (!options.objects.empty()) note_absent_kinds(*cluster, *drain);
  const Exit status = drain->verdict() == v1::Drain::COMPLETES ? Exit::kWell
                      : drain->verdict() == v1::Drain::BLOCKED ? Exit::kFound
                                                               : Exit::kUnknown;
  return print_answer(
      options, *drain, [&](Page& page) { render_drain(*drain, page); }, status);
}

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
    const Cluster found = list_nodes(client, options.selector, name);
    if (!found.unreadable().empty()) return complain(Exit::kUnknown, Error{found.unreadable(0)});
    if (found.nodes().empty() && !name.empty())
      return complain(Exit::kBadInput, failure("there is no Node named {}", in_quotes(name)));
    nodes.insert(nodes.end(), found.nodes().begin(), found.nodes().end());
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

#include "cli/node_source.h"

#include <sys/socket.h>
#include <sys/un.h>

#include "base/file.h"
#include "collect/capture.h"
#include "collect/collector.h"
#include "collect/node_directory.h"
#include "model/names.h"

namespace headroom {
namespace {

// Asked without gRPC, whose threads must not start before a direct read does.
bool local_agent_listens() {
  const Fd probe(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  sockaddr_un address{.sun_family = AF_UNIX};
  std::ranges::copy(std::string_view(kDefaultSocket), address.sun_path);
  return ::connect(probe.get(), reinterpret_cast<const sockaddr*>(&address), sizeof(address)) == 0;
}

NodeSource read_directly(const Options& options) {
  const std::string root = options.host_root.empty() ? "/" : options.host_root;
  if (!is_directory(root)) return complain(Exit::kBadInput, failure("--host-root: {} is not a directory", root));
  if (!options.kubeconfig.empty() && !path_exists(options.kubeconfig))
    return complain(Exit::kBadInput, system_error(options.kubeconfig));
  // Only a named kubeconfig is used: the user's usual one may be for another cluster.
  const auto credentials = options.kubeconfig.empty() ? Credentials::in_cluster()
                                                      : Credentials::for_user(options.kubeconfig, options.context);
  v1::Snapshot snapshot =
      Collector({.host_root = root, .credentials = credentials, .once = true, .node_name = options.node_name})
          .collect()
          .capture();
  if (is_kubernetes_node(snapshot)) return snapshot;
  return complain(Exit::kUnknown,
                  failure("this machine is no Kubernetes node: no kubelet runs here. Try --from or --agent."));
}

}  // namespace

NodeSource open_node(const Options& options) {
  const auto settle = [](auto result) -> NodeSource {
    if (!result) return complain(Exit::kBadInput, result.error());
    return *std::move(result);
  };
  if (!options.from.empty()) return settle(load_snapshot(options.from));
  if (!options.agent.empty()) return settle(AgentClient::open(options.agent, options));
  const bool direct = !options.host_root.empty() || !options.kubeconfig.empty() || !options.node_name.empty();
  return !direct && local_agent_listens() ? settle(AgentClient::open(kDefaultSocket, options)) : read_directly(options);
}

Exit with_snapshot(const Options& options, const std::function<Exit(const v1::Snapshot&)>& use) {
  const NodeSource source = open_node(options);
  if (const auto* status = std::get_if<Exit>(&source)) return *status;
  if (const auto* snapshot = std::get_if<v1::Snapshot>(&source)) return use(*snapshot);
  const auto snapshot = std::get<AgentClient>(source).snapshot();
  return snapshot ? use(*snapshot) : complain(Exit::kUnknown, snapshot.error());
}

Exit with_named_node(const Options& options, const std::function<Exit(ClusterSource&, const ClusterNode&)>& use) {
  ClusterSource source(options);
  const std::string name = node_named(options.nodes.front());
  if (const Status read = source.read({.node_name = name}); !read) return complain(Exit::kBadInput, read.error());
  if (!source.cluster.unreadable.empty()) return complain(Exit::kUnknown, Error{source.cluster.unreadable.front()});
  const ClusterNode* node = source.cluster.find_node(name);
  if (node == nullptr) return complain(Exit::kBadInput, no_such_node(name));
  const Status read = source.read_pods_for({node});
  return read ? use(source, *node) : complain(Exit::kBadInput, read.error());
}

}  // namespace headroom

// report, capture and fit: the commands about one node.
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include <algorithm>
#include <fstream>
#include <variant>

#include "analysis/admission/fit.h"
#include "analysis/analyze.h"
#include "base/file.h"
#include "base/text.h"
#include "cli/agent_client.h"
#include "cli/render.h"
#include "collect/capture.h"
#include "collect/collector.h"
#include "collect/node_directory.h"
#include "kube/manifest.h"
#include "kube/objects.h"
#include "model/names.h"

namespace headroom {
namespace {

// An agent to ask, a Snapshot to analyse, or the status with which to end after a complaint.
using NodeSource = std::variant<AgentClient, v1::Snapshot, Exit>;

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
          .collect();
  if (is_kubernetes_node(snapshot)) return snapshot;
  return complain(Exit::kUnknown,
                  failure("this machine is no Kubernetes node: no kubelet runs here. Try --from or --agent."));
}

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

// Asks the agent or works it out here, and hands the answer to `present`.
template <class Ask, class Work, class Present>
Exit answer_about_node(const Options& options, Ask ask, Work work, Present present) {
  const NodeSource source = open_node(options);
  if (const auto* status = std::get_if<Exit>(&source)) return *status;
  if (const auto* snapshot = std::get_if<v1::Snapshot>(&source)) return present(work(*snapshot));
  const auto answer = ask(std::get<AgentClient>(source));
  return answer ? present(*answer) : complain(Exit::kUnknown, answer.error());
}

Exit report_status(const v1::Report& report) {
  if (std::ranges::any_of(report.findings(), [](const auto& each) { return each.severity() >= v1::Finding::WARNING; }))
    return Exit::kFound;
  const bool failed =
      std::ranges::any_of(report.sources(), [](const auto& each) { return each.state() == v1::Source::FAILED; });
  return failed ? Exit::kUnknown : Exit::kWell;
}

// A device, a pipe or a symlink is written through, not replaced.
Status save_capture(const std::string& path, const std::string& text) {
  if (struct stat info{}; ::lstat(path.c_str(), &info) != 0 || S_ISREG(info.st_mode))
    return write_atomically(path, text, 0644);
  return std::ofstream(path) << text << std::flush ? Status() : system_error(path);
}

}  // namespace

Exit run_report(const Options& options) {
  return answer_about_node(
      options, [](const AgentClient& agent) { return agent.report(); },
      [](const v1::Snapshot& snapshot) { return Analysis(snapshot).report; },
      [&](const v1::Report& report) {
        return print_answer(
            options, report, [&](Page& page) { render_report(report, options.verbose, page); }, report_status(report));
      });
}

Exit run_capture(const Options& options) {
  return answer_about_node(
      options, [](const AgentClient& agent) { return agent.snapshot(); },
      [](const v1::Snapshot& snapshot) { return snapshot; },
      [&](const v1::Snapshot& snapshot) {
        if (options.file.empty() || options.file == "-") return print_text(encode_capture(snapshot), Exit::kWell);
        const Status saved = save_capture(options.file, encode_capture(snapshot));
        return saved ? Exit::kWell : complain(Exit::kBadInput, saved.error());
      });
}

Exit run_fit(const Options& options) {
  std::optional<std::int64_t> writes;
  if (!options.writes.empty()) {
    const auto amount = Quantity::parse(options.writes);
    if (!amount || *amount < Quantity())
      return complain(Exit::kBadInput,
                      failure("--writes: {} is not a quantity such as 20Gi", in_quotes(options.writes)));
    writes = amount->value();
  }
  const auto text = read_user_file(options.file);
  if (!text) return complain(Exit::kBadInput, text.error());
  const auto pod = pod_from_manifest(*text);
  if (!pod) return complain(Exit::kBadInput, pod.error().within(options.file));
  return answer_about_node(
      options, [&](const AgentClient& agent) { return agent.fit(*pod->object, writes); },
      [&](const v1::Snapshot& snapshot) { return check_fit(Analysis(snapshot).facts, *pod, writes); },
      [&](const v1::Fit& fit) {
        const Exit status = fit.verdict() == v1::Fit::FITS      ? Exit::kWell
                            : fit.verdict() == v1::Fit::UNKNOWN ? Exit::kUnknown
                                                                : Exit::kFound;
        return print_answer(
            options, fit, [&](Page& page) { render_fit(fit, page); }, status);
      });
}

}  // namespace headroom

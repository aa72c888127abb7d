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
#include "cli/remote_agent.h"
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
          .collect()
          .capture();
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
Exit answer_about_node(const Options& options, Ask ask, Work work, const Present& present) {
  const NodeSource source = open_node(options);
  if (const auto* status = std::get_if<Exit>(&source)) return *status;
  if (const auto* snapshot = std::get_if<v1::Snapshot>(&source)) return present(work(*snapshot));
  const auto answer = ask(std::get<AgentClient>(source));
  return answer ? present(*answer) : complain(Exit::kUnknown, answer.error());
}

Exit report_status(const v1::Report& report) {
  if (worst_severity(report) >= v1::Finding::WARNING) return Exit::kFound;
  return has_failed_source(report) ? Exit::kUnknown : Exit::kWell;
}

// A device, a pipe or a symlink is written through, not replaced.
Status save_capture(const std::string& path, const std::string& text) {
  if (struct stat info{}; ::lstat(path.c_str(), &info) != 0 || S_ISREG(info.st_mode))
    return write_atomically(path, text, 0644);
  return std::ofstream(path) << text << std::flush ? Status() : system_error(path);
}

Exit print_report(const Options& options, const v1::Report& report) {
  return print_answer(
      options, report, [&](Page& page) { render_report(report, options.verbose, page); }, report_status(report));
}

Exit print_capture(const Options& options, const v1::Snapshot& snapshot) {
  if (options.file.empty() || options.file == "-") return print_text(encode_capture(snapshot), Exit::kWell);
  const Status saved = save_capture(options.file, encode_capture(snapshot));
  return saved ? Exit::kWell : complain(Exit::kBadInput, saved.error());
}

// The verdict counts them, but `demand` is the pod as it is submitted.
void set_injected_apart(const ResourceList& injected, v1::Fit& fit) {
  StringMap& requests = *fit.mutable_demand()->mutable_requests();
  for (const auto& [resource, amount] : injected) {
    const Quantity own = Quantity::parse(lookup(requests, resource)).value_or(amount) - amount;
    requests[resource] = own.str();
    if (!own.positive()) requests.erase(resource);
    fit.add_warnings(
        fmt::format("The verdict counts {} of {}, which KubeVirt leaves to a webhook to add.", amount.str(), resource));
  }
}

template <class Answer>
Exit answer_about_named_node(const Options& options, Answer answer) {
  ClusterSource source(options);
  const std::string name = node_named(options.nodes.front());
  const ClusterQuery query{.reach = options.objects.empty() ? Reach::kNodes : Reach::kPlacement, .node_name = name};
  if (const Status read = source.read(query); !read) return complain(Exit::kBadInput, read.error());
  if (!source.cluster.unreadable.empty()) return complain(Exit::kUnknown, Error{source.cluster.unreadable.front()});
  const ClusterNode* cluster_node = source.cluster.find_node(name);
  return cluster_node == nullptr ? complain(Exit::kBadInput, no_such_node(name)) : answer(source, *cluster_node);
}

}  // namespace

Exit with_snapshot(const Options& options, const std::function<Exit(const v1::Snapshot&)>& use) {
  return answer_about_node(
      options, [](const AgentClient& agent) { return agent.snapshot(); },
      [](const v1::Snapshot& snapshot) { return snapshot; }, use);
}

Exit run_report(const Options& options) {
  if (options.nodes.empty()) {
    return answer_about_node(
        options, [](const AgentClient& agent) { return agent.report(); },
        [](const v1::Snapshot& snapshot) { return Analysis(snapshot).report; },
        [&](const v1::Report& report) { return print_report(options, report); });
  }
  return answer_about_named_node(options, [&](ClusterSource& source, const ClusterNode& cluster_node) {
    if (source.is_judged_from_files(cluster_node)) {
      v1::Report report = Analysis(source.snapshot_of(cluster_node)).report;
      report.mutable_notes()->Add(source.cluster.notes.begin(), source.cluster.notes.end());
      return print_report(options, report);
    }
    const RemoteAgent agent(source, cluster_node);
    const auto full = agent.report();
    if (full) return print_report(options, *full);
    const auto brief = agent.published_report(full.error());
    if (!brief) return complain(Exit::kUnknown, brief.error());
    return print_answer(
        options, *brief, [&](Page& page) { render_published_report(*brief, page); }, report_status(*brief));
  });
}

Exit run_capture(const Options& options) {
  if (options.nodes.empty())
    return with_snapshot(options, [&](const v1::Snapshot& snapshot) { return print_capture(options, snapshot); });
  return answer_about_named_node(options, [&](ClusterSource& source, const ClusterNode& cluster_node) {
    const auto snapshot =
        options.objects.empty() ? RemoteAgent(source, cluster_node).snapshot() : source.snapshot_of(cluster_node);
    return snapshot ? print_capture(options, *snapshot)
                    : complain(Exit::kUnknown, snapshot.error().within("a capture needs the agent itself"));
  });
}

Result<Question> read_question(const Options& options) {
  Question question;
  if (!options.writes.empty()) {
    const auto amount = Quantity::parse(options.writes);
    if (!amount || *amount < Quantity())
      return failure("--writes: {} is not a quantity such as 20Gi", in_quotes(options.writes));
    question.writes = amount->value();
  }
  HEADROOM_TRY(read_user_file(options.file).to(question.text));
  return question;
}

Exit status_of(v1::Fit::Verdict verdict) {
  return verdict == v1::Fit::FITS ? Exit::kWell : verdict == v1::Fit::UNKNOWN ? Exit::kUnknown : Exit::kFound;
}

Exit run_fit(const Options& options) {
  const auto question = read_question(options);
  if (!question) return complain(Exit::kBadInput, question.error());
  const auto manifest = read_manifest(question->text);
  if (!manifest) return complain(Exit::kBadInput, manifest.error().within(options.file));
  const Pod& pod = manifest->pod;
  return answer_about_node(
      options, [&](const AgentClient& agent) { return agent.fit(*pod.object, question->writes); },
      [&](const v1::Snapshot& snapshot) { return check_fit(Analysis(snapshot).facts, pod, question->writes); },
      [&](v1::Fit fit) {
        for (const std::string& caveat : manifest->caveats) fit.add_not_checked(caveat);
        if (fit.has_demand()) set_injected_apart(manifest->injected, fit);
        return print_answer(
            options, fit, [&](Page& page) { render_fit(fit, page); }, status_of(fit.verdict()));
      });
}

}  // namespace headroom

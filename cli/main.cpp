#include <grpc/support/log.h>

#include <CLI/CLI.hpp>
#include <clocale>

#include "cli/commands.h"

namespace headroom {
namespace {

// An unset shell variable must not turn a question about one node or file into one about this machine's.
std::string refuse_empty(const std::string& value) { return value.empty() ? "the value is empty" : ""; }

class CommandLine {
 public:
  explicit CommandLine(const std::string& name) : app_("What a Kubernetes node can really still take.", name) {
    app_.set_version_flag("--version", "headroom " HEADROOM_VERSION);
    app_.require_subcommand(0, 1);
    app_.footer("Exit status: 0 all is well; 1 a finding or a verdict against; 2 bad input; 3 could not tell.");

    CLI::App& report = about_any_node(
        fixing(answering(add("report", "What a node can still take, and its findings", run_report), true)));
    report.add_flag("-w,--watch", options_.watch, "Show it anew every few seconds, until interrupted")
        ->excludes("--from", "--objects", "--host-root", "--write-fixes");
    report.add_flag("-v,--verbose", options_.verbose,
                    "Show every finding, map, pod, signal, source and kubelet setting");

    CLI::App& capture = about_any_node(
        answering(add("capture", "A snapshot of the node with no secrets in it, for --from", run_capture)));
    capture.add_option("-f,--file", options_.file, "Write it here rather than to standard output");

    with_manifest(
        about_node(fixing(answering(add("fit", "Would the kubelet admit this pod, and would it be safe?", run_fit)))));

    in_namespace(with_manifest(
        with_objects(fixing(answering(add("where", "Which nodes would take this pod, workload or VM?", run_where))),
                     "Only these nodes")));

    in_namespace(with_objects(fixing(
                     answering(add("explain", "Why does this pod or workload not run as it should?", run_explain)))))
        .add_option("POD", options_.pod, "NAME, NAMESPACE/NAME, or KIND/NAME such as deploy/web")
        ->required()
        ->check(refuse_empty);

    CLI::App& forecast = answering(add("forecast", "Run the disk forecaster over a series of your own", run_forecast));
    forecast.add_option("SERIES", options_.file, "CSV with the columns time, available_bytes and capacity_bytes")
        ->required();
    forecast.add_option("--threshold", options_.threshold, "The free space at which the kubelet acts")
        ->capture_default_str();
    forecast.add_option("--horizon", options_.horizon, "How far ahead to warn")->capture_default_str();

    CLI::App& nodes = with_objects(
        answering(add("nodes", "The fleet's findings and what its nodes have left, worst first", run_nodes), true),
        "Only these nodes");
    nodes.add_flag("--all", options_.all, "List the nodes that are well too, however many");
    nodes.add_option("--pool-label", options_.pool_label, "The label by which to total")->check(refuse_empty);

    add_drain();
    add_preview();
    add_plan();

    CLI::App& cleanup = about_cluster(
        add("cleanup", "Remove what the agents left on Nodes; stop them first", run_cleanup), "These nodes");
    cleanup.add_option("NODE", options_.nodes, "The nodes to clean");
    cleanup.add_flag("--all", options_.all, "Every node");
    cleanup.add_flag("--dry-run", options_.dry_run, "Only say which nodes would be cleaned");
  }

  Exit run(int argc, char** argv) {
    try {
      app_.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
      return app_.exit(error) == 0 ? Exit::kWell : Exit::kBadInput;
    }
    return command_(options_);
  }

 private:
  void add_drain() {
    CLI::App& drain =
        with_objects(fixing(answering(add("drain", "Would a drain of these nodes finish? Changes nothing", run_drain))),
                     "The nodes to drain, or with NODE its targets");
    drain.add_option("NODE", options_.nodes, "The nodes to drain")->check(refuse_empty);
    drain.add_flag("--each", options_.each, "Each node alone, as in a rolling upgrade");
    drain.add_option("--pod-selector", options_.pod_selector, "Only these pods are evicted");
    drain.add_flag("--disable-eviction", options_.disable_eviction,
                   "As kubectl's: pods are deleted, past their budgets");
    drain.add_option("--skip-wait-for-delete-timeout", options_.skip_wait_seconds, "As kubectl's, in seconds");
    const std::string unused = "kubectl drain's other flags, which change no verdict";
    for (const char* flag : {"--ignore-daemonsets", "--delete-emptydir-data", "--force"})
      drain.add_flag(flag)->group(unused);
    for (const char* flag : {"--grace-period", "--timeout", "--chunk-size"}) drain.add_option(flag)->group(unused);
    drain.add_flag("--dry-run")->group(unused);
  }

  void add_preview() {
    CLI::App& preview =
        about_node(answering(add("preview", "What would this kubelet configuration do? Changes nothing", run_preview)));
    preview
        .add_option("CONFIG", options_.file,
                    "A kubelet configuration or drop-in, or a distribution's file that holds one")
        ->required();
    preview.add_option("NODE", options_.nodes, "Only these nodes")
        ->check(refuse_empty)
        ->excludes("--from", "--agent", "--host-root");
    preview.add_option("-l,--selector", options_.selector, "Only these nodes, by label")
        ->excludes("--from", "--agent", "--host-root");
    add_objects(preview)->excludes("--from", "--agent", "--host-root");
    preview.add_option("--part", options_.part, "The node group or profile, in a file that has several")
        ->check(refuse_empty);
    CLI::Option* drop_in = preview.add_flag("--drop-in", options_.drop_in, "Merge it into each node's configuration");
    preview.add_flag("--replace", options_.replace, "Let it replace each node's main file")->excludes(drop_in);
  }

  void add_plan() {
    CLI::App& plan =
        in_namespace(with_objects(fixing(answering(add("plan", "Do these workloads all fit together?", run_plan)))));
    plan.add_option("FILE", options_.files,
                    "Manifests such as `helm template` prints, or directories of them; - for standard input");
    CLI::Option* lose = plan.add_option("--lose", options_.lose, "Also after the worst loss of so many nodes")
                            ->check(CLI::Range(1, 5000));
    plan.add_option("--lose-label", options_.lose_label, "Also after losing all nodes with one value of this label")
        ->check(refuse_empty)
        ->excludes(lose);
  }

  CLI::Option* add_objects(CLI::App& command) {
    return command
        .add_option("--objects", options_.objects, "Read a file of objects or a support bundle, not a cluster")
        ->check(refuse_empty);
  }

  CLI::App& with_manifest(CLI::App& command) {
    command.add_option("POD_FILE", options_.file, "A pod, workload or VM in YAML or JSON; - for standard input")
        ->required();
    command.add_option("--writes", options_.writes, "What it will write to the node's disk, such as 20Gi");
    return command;
  }

  CLI::App& in_namespace(CLI::App& command) {
    command.add_option("-n,--namespace", options_.ns, "The namespace; by default the context's")->check(refuse_empty);
    return command;
  }

  CLI::App& about_any_node(CLI::App& command) {
    about_node(command)
        .add_option("NODE", options_.nodes, "Ask through the API server; without it, this machine")
        ->expected(1)
        ->check(refuse_empty)
        ->excludes("--from", "--agent", "--host-root", "--node-name");
    add_objects(command)->needs("NODE");
    return command;
  }

  CLI::App& add(const char* name, const char* help, Exit (*command)(const Options&)) {
    return *app_.add_subcommand(name, help)->callback([this, command] { command_ = command; });
  }

  CLI::App& answering(CLI::App& command, bool has_page = false) {
    std::vector<std::string> formats{"text", "json"};
    if (has_page) formats.emplace_back("html");
    command.add_option("-o,--output", options_.output, "The format of the answer")->check(CLI::IsMember(formats));
    return command;
  }

  CLI::App& fixing(CLI::App& command) {
    command.add_option("--write-fixes", options_.write_fixes, "Write each fix's edits into this directory")
        ->check(refuse_empty);
    return command;
  }

  CLI::App& with_credentials(CLI::App& command) {
    command.add_option("--kubeconfig", options_.kubeconfig, "Credentials for the API server");
    command.add_option("--context", options_.context, "The kubeconfig's context to use");
    return command;
  }

  CLI::App& about_node(CLI::App& command) {
    CLI::Option* from =
        command.add_option("--from", options_.from, "A capture, or a directory of a node's files")->check(refuse_empty);
    CLI::Option* agent = command.add_option("--agent", options_.agent, "An agent's socket, or its HOST:PORT")
                             ->check(refuse_empty)
                             ->excludes(from);
    command.add_option("--tls-ca", options_.tls_ca, "The authority of the agent's certificate")->needs(agent);
    command.add_option("--tls-cert", options_.tls_cert, "Your certificate")->needs(agent);
    command.add_option("--tls-key", options_.tls_key, "Its key")->needs(agent);
    command.add_option("--tls-server-name", options_.tls_server_name, "The name in the agent's certificate")
        ->needs(agent);
    command.add_option("--host-root", options_.host_root, "For a direct read: where the host's filesystem is")
        ->excludes(from, agent);
    command.add_option("--node-name", options_.node_name, "For a direct read: this Node's name")->excludes(from, agent);
    return with_credentials(command);
  }

  CLI::App& about_cluster(CLI::App& command, const std::string& selector_help) {
    command.add_option("-l,--selector", options_.selector, selector_help + ", by label");
    return with_credentials(command);
  }

  CLI::App& with_objects(CLI::App& command, const std::string& selector_help = "") {
    add_objects(command);
    return selector_help.empty() ? with_credentials(command) : about_cluster(command, selector_help);
  }

  CLI::App app_;
  Options options_;
  Exit (*command_)(const Options&) = run_report;
};

}  // namespace
}  // namespace headroom

int main(int argc, char** argv) {
  // A failed call says what is wrong; gRPC's own log would say it again.
  gpr_set_log_function([](gpr_log_func_args*) {});
  // libarchive gives the names in a zip file in this encoding.
  std::setlocale(LC_CTYPE, "C.UTF-8");
  const bool plugin = argc > 0 && std::string_view(argv[0]).ends_with("kubectl-headroom");
  return static_cast<int>(headroom::CommandLine(plugin ? "kubectl headroom" : "headroom").run(argc, argv));
}

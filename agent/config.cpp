#include "agent/config.h"

#include <grp.h>
#include <sys/un.h>

#include <CLI/CLI.hpp>
#include <algorithm>

#include "analysis/findings/catalogue.h"
#include "base/document/json.h"
#include "base/file.h"
#include "base/text.h"
#include "base/units.h"
#include "model/names.h"

namespace headroom {
namespace {

using internal::v1::AgentConfig;

constexpr std::array<std::pair<const char*, const char*>, 27> kFlagHelp{{
    {"node-name", "This Node's name"},
    {"kubeconfig", "Credentials for the API server; by default the pod's service account"},
    {"host-root", "Where the host's filesystem is mounted (/)"},
    {"socket", "The gRPC socket (/run/headroom/headroom.sock)"},
    {"socket-group", "A group that may use the socket"},
    {"state-dir", "Where history is kept (/var/lib/headroom)"},
    {"interval", "Between full samples (15s)"},
    {"horizon", "How far ahead forecasts warn (15m)"},
    {"dry-run", "Write nothing to the API server"},
    {"taint", "Taint the Node while disk pressure is forecast"},
    {"extended-resource", "Advertise headroom.internal/exclusive-cpus"},
    {"resource-topology", "Export this node's NodeResourceTopology"},
    {"http-address", "HOST:PORT for /metrics, /livez and /readyz"},
    {"probes-only", "Serve no /metrics there"},
    {"grpc-address", "HOST:PORT for gRPC with mutual TLS"},
    {"tls-cert", "The certificate for --grpc-address"},
    {"tls-key", "Its key"},
    {"tls-client-ca", "The authority that clients' certificates must come from"},
    {"report-address", "127.0.0.1:PORT for `headroom report NODE`, through a port-forward"},
    {"pod-namespace", "The namespace of the agent's own pod"},
    {"pod-name", "The name of the agent's own pod"},
    {"report-reader", "NAMESPACE/NAME, whose namespace stands for --pod-namespace"},
    {"cri-socket", "The container runtime's socket"},
    {"kubelet-root", "The kubelet's root directory"},
    {"kubelet-config", "The kubelet's configuration file"},
    {"kubelet-url", "Read /configz at this address"},
    {"kubelet-ca", "The authority of the kubelet's serving certificate"},
}};

// Each flag sets the field of the same name.
void add_field_flags(CLI::App& app, std::vector<std::function<void(AgentConfig&)>>& changes) {
  for (const auto& [flag, help] : kFlagHelp) {
    std::string name = flag;
    std::ranges::replace(name, '-', '_');
    const auto* field = AgentConfig::descriptor()->FindFieldByName(name);
    const auto* reflection = AgentConfig::GetReflection();
    if (field->cpp_type() == google::protobuf::FieldDescriptor::CPPTYPE_BOOL) {
      app.add_flag_function(
          fmt::format("--{}", flag),
          [=, &changes](std::int64_t on) {
            changes.emplace_back([=](AgentConfig& config) { reflection->SetBool(&config, field, on > 0); });
          },
          help);
    } else {
      app.add_option_function<std::string>(
          fmt::format("--{}", flag),
          [=, &changes](const std::string& value) {
            changes.emplace_back([=](AgentConfig& config) { reflection->SetString(&config, field, value); });
          },
          help);
    }
  }
}

Status read_agent_config(const std::string& path, AgentConfig& config) {
  const auto text = read_user_file(path, kMiB);
  if (!text) return text.error();
  const auto documents = Json::parse_documents(*text);
  if (!documents) return documents.error().within(path);
  if (documents->empty()) return {};
  if (documents->size() > 1) return failure("{}: it holds {} documents, not one", path, documents->size());
  if (const auto version = parse_int(documents->front()["formatVersion"].text()); version > kConfigFormat) {
    return failure("{}: formatVersion is {}, and this release reads up to {}", path, *version, kConfigFormat);
  }
  return documents->front().decode(config, Json::UnknownKeys::kRefuse).within(path);
}

Result<Seconds> duration_setting(const char* key, const std::string& text, Seconds fallback, Seconds least,
                                 Seconds most) {
  const auto seconds = text.empty() ? fallback : parse_duration(text);
  if (seconds >= least && seconds <= most) return *seconds;
  return failure("{}: {} is not a duration from {} to {}", key, in_quotes(text), format_duration(least),
                 format_duration(most));
}

Status check_address(const char* key, const std::string& address) {
  const auto port = parse_int(address.substr(address.rfind(':') + 1));
  if (address.empty() || (contains(address, ":") && port > 0 && port < 65536)) return {};
  return failure("{}: {} is not HOST:PORT", key, in_quotes(address));
}

Status check_serving(const AgentConfig& config) {
  if (config.socket().size() >= sizeof(sockaddr_un::sun_path))
    return failure("socket: the path is too long for a socket");
  HEADROOM_TRY(check_address("httpAddress", config.http_address()));
  HEADROOM_TRY(check_address("grpcAddress", config.grpc_address()));
  HEADROOM_TRY(check_address("reportAddress", config.report_address()));
  if (!config.report_address().empty() && (config.pod_namespace().empty() || config.pod_name().empty()))
    return failure("reportAddress needs podNamespace and podName");
  if (config.grpc_address().empty()) return {};
  for (const auto& [key, path] : {std::pair("tlsCert", config.tls_cert()),
                                  {"tlsKey", config.tls_key()},
                                  {"tlsClientCa", config.tls_client_ca()}}) {
    if (path.empty()) return failure("{} is missing: grpcAddress serves only with mutual TLS", key);
    const auto pem = read_file(path);
    if (!pem) return pem.error().within(key);
    if (!contains(*pem, "-----BEGIN ")) return failure("{}: {} is not a PEM file", key, path);
  }
  return {};
}

Status check_reading(const AgentConfig& config) {
  if (!is_directory(config.host_root()))
    return failure("hostRoot: {} is not a directory", in_quotes(config.host_root()));
  if (!config.kubelet_url().empty() && !config.kubelet_url().starts_with("https://"))
    return failure("kubeletUrl must start with https://");
  for (const v1::Silence& silence : config.silences()) {
    if (!silence.id().empty() && std::ranges::count(finding_kinds(), silence.id(), &FindingKind::id) == 0) {
      return failure("silences: {} is not the id of a finding", in_quotes(silence.id()));
    }
    if (!silence.pod().empty() && !contains(silence.pod(), "/") && !silence.pod().ends_with('*')) {
      return failure("silences: the pod {} is not NAMESPACE/NAME", in_quotes(silence.pod()));
    }
    if (silence.id().empty() && silence.pod().empty()) return failure("silences: each needs an id or a pod");
  }
  return {};
}

Result<Settings> complete_settings(AgentConfig config) {
  if (config.host_root().empty()) config.set_host_root("/");
  if (config.socket().empty()) config.set_socket(kDefaultSocket);
  if (config.state_dir().empty()) config.set_state_dir("/var/lib/headroom");
  // A configuration that an earlier release wrote names the namespace here.
  if (config.pod_namespace().empty())
    config.set_pod_namespace(std::string(split_once(config.report_reader(), '/').first));
  HEADROOM_TRY(check_serving(config));
  HEADROOM_TRY(check_reading(config));
  const auto interval = duration_setting("interval", config.interval(), 15s, 1s, 5min);
  if (!interval) return interval.error();
  const auto horizon = duration_setting("horizon", config.horizon(), kDefaultHorizon, 1s, 7 * 24h);
  if (!horizon) return horizon.error();
  Settings settings{config, *interval, *horizon};
  if (config.socket_group().empty()) return settings;
  if (const auto number = parse_int(config.socket_group()); number >= 0 && std::in_range<unsigned>(*number)) {
    settings.socket_group = static_cast<unsigned>(*number);
  } else if (const group* named = ::getgrnam(config.socket_group().c_str())) {
    settings.socket_group = named->gr_gid;
  } else {
    return failure("socketGroup: there is no group {}", in_quotes(config.socket_group()));
  }
  return settings;
}

}  // namespace

Result<std::optional<Settings>> load_settings(int argc, const char* const* argv) {
  CLI::App app("The Headroom node agent. Each option is also a key of the configuration file, which it overrides.",
               "headroomd");
  std::string path;
  std::vector<std::string> silences;
  std::vector<std::function<void(AgentConfig&)>> changes;
  app.set_version_flag("--version", "headroomd " HEADROOM_VERSION);
  app.add_option("--config", path, "The configuration file, in YAML or JSON");
  app.add_option("--silence", silences, "ID or ID=NAMESPACE/NAME of a finding to keep quiet about")
      ->allow_extra_args(false);
  app.option_defaults()->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
  add_field_flags(app, changes);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() != 0) return Error{error.what()};
    app.exit(error);
    return std::optional<Settings>();
  }

  AgentConfig config;
  if (!path.empty()) HEADROOM_TRY(read_agent_config(path, config));
  for (const auto& change : changes) change(config);
  for (const std::string& text : silences) {
    v1::Silence& silence = *config.add_silences();
    silence.set_id(printable(split_once(text, '=').first));
    silence.set_pod(printable(split_once(text, '=').second));
  }
  auto settings = complete_settings(std::move(config));
  if (!settings) return settings.error();
  return std::optional(*std::move(settings));
}

}  // namespace headroom

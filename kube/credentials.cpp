#include "kube/credentials.h"

#include <absl/strings/escaping.h>

#include "base/clock.h"
#include "base/document/json.h"
#include "base/file.h"
#include "base/process.h"
#include "base/text.h"
#include "kube/api.h"
#include "kube/exec_plugin.h"
#include "kube/kuberc.h"
#include "model/resources.h"

namespace headroom {
namespace {

using internal::v1::Kubeconfig;

const std::string kAccountDirectory = "/var/run/secrets/kubernetes.io/serviceaccount/";

// Relative paths start from the kubeconfig that has them.
void anchor_paths(Kubeconfig& config, const std::string& directory) {
  const auto anchor = [&](std::string* path) {
    if (!path->empty() && !path->starts_with('/')) *path = directory + "/" + *path;
  };
  for (Kubeconfig::Named& each : *config.mutable_clusters())
    anchor(each.mutable_cluster()->mutable_certificate_authority());
  for (Kubeconfig::Named& each : *config.mutable_users()) {
    Kubeconfig::User& user = *each.mutable_user();
    anchor(user.mutable_client_certificate());
    anchor(user.mutable_client_key());
    anchor(user.mutable_token_file());
    if (contains(user.exec().command(), "/")) anchor(user.mutable_exec()->mutable_command());
  }
}

// Two keys hold what no protobuf message can.
Status decode_kubeconfig(std::string_view text, Kubeconfig& config) {
  const auto document = Json::parse_document(text);
  if (!document) return document.error();
  HEADROOM_TRY(document->decode(config));
  const auto entry_of = [](auto& all, const Json& named) {
    return std::ranges::find(all, named["name"].text(), &Kubeconfig::Named::name);
  };
  for (const Json& named : (*document)["clusters"].items()) {
    for (const Json& each : named["cluster"]["extensions"].items()) {
      if (each["name"].text() == "client.authentication.k8s.io/exec")
        entry_of(*config.mutable_clusters(), named)
            ->mutable_cluster()
            ->set_exec_extension(each["extension"].minified());
    }
  }
  for (const Json& named : (*document)["users"].items()) {
    for (const auto& [key, values] : named["user"]["as-user-extra"].members()) {
      for (const Json& value : values.items()) {
        Kubeconfig::Extra& extra = *entry_of(*config.mutable_users(), named)->mutable_user()->add_extra_values();
        extra.set_key(key);
        extra.set_value(value.text());
      }
    }
  }
  return {};
}

Result<Kubeconfig> merge_kubeconfigs(const std::vector<std::string>& paths) {
  Kubeconfig merged;
  for (const std::string& path : paths) {
    const auto text = read_file(path);
    if (!text && text.error().absent && paths.size() > 1) continue;
    if (!text) return Error{text.error().message};
    Kubeconfig config;
    if (!trim(*text).empty()) HEADROOM_TRY(decode_kubeconfig(normalize_text(*text), config).within(printable(path)));
    anchor_paths(config, parent_path(path));
    if (!merged.current_context().empty()) config.clear_current_context();
    merged.MergeFrom(config);
  }
  return merged;
}

Result<Kubeconfig::Named> find_named(const google::protobuf::RepeatedPtrField<Kubeconfig::Named>& all, const char* what,
                                     const std::string& name) {
  for (const Kubeconfig::Named& each : all) {
    if (each.name() == name) return each;
  }
  return failure("the kubeconfig has no {} named {}", what, in_quotes(name));
}

Status load_pem(const char* key, const std::string& base64, const std::string& path, std::string& pem) {
  if (!base64.empty()) return absl::Base64Unescape(base64, &pem) ? Status() : failure("{}-data is not base64", key);
  if (path.empty()) return {};
  const auto text = read_file(path);
  if (!text) return failure("{}: {}", key, text.error().message);
  pem = *text;
  return {};
}

Status describe_cluster(const Kubeconfig::Cluster& cluster, ApiAccess& access) {
  if (cluster.server().empty()) return failure("the kubeconfig's cluster has no server");
  access.server = contains(cluster.server(), "://") ? cluster.server() : "https://" + cluster.server();
  while (access.server.ends_with('/')) access.server.pop_back();
  access.tls_server_name = cluster.tls_server_name();
  access.proxy_url = cluster.proxy_url();
  access.exec_config = cluster.exec_extension();
  access.skip_verification = cluster.insecure_skip_tls_verify();
  return load_pem("certificate-authority", cluster.certificate_authority_data(), cluster.certificate_authority(),
                  access.ca_pem);
}

Status describe_user(const Kubeconfig::User& user, ApiAccess& access) {
  HEADROOM_TRY(load_pem("client-certificate", user.client_certificate_data(), user.client_certificate(),
                        access.certificate_pem));
  HEADROOM_TRY(load_pem("client-key", user.client_key_data(), user.client_key(), access.key_pem));
  access.token = user.token();
  // Renewing it would mean writing to the kubeconfig, which kubectl does.
  if (access.token.empty() && user.auth_provider().name() == "oidc")
    access.token = lookup(user.auth_provider().config(), "id-token");
  if (const Status read = load_pem("tokenFile", "", user.token_file(), access.token); access.token.empty())
    HEADROOM_TRY(read);
  if (access.token.empty() && access.certificate_pem.empty() && !user.has_exec() &&
      (user.has_auth_provider() || !user.username().empty())) {
    return failure("the kubeconfig's user has only {}: use a token, a certificate or exec",
                   user.has_auth_provider() ? "an auth-provider with no id-token" : "a username and password");
  }
  for (const Kubeconfig::Extra& extra : user.extra_values())
    access.headers.push_back(
        fmt::format("Impersonate-Extra-{}: {}", url_escape(extra.key()), printable(extra.value())));
  if (!user.as().empty()) access.headers.push_back("Impersonate-User: " + printable(user.as()));
  if (!user.as_uid().empty()) access.headers.push_back("Impersonate-Uid: " + printable(user.as_uid()));
  for (const std::string& group : user.as_groups()) access.headers.push_back("Impersonate-Group: " + printable(group));
  return {};
}

Result<ApiAccess> account_access() {
  const std::string host = environment_variable("KUBERNETES_SERVICE_HOST");
  const std::string port = environment_variable("KUBERNETES_SERVICE_PORT");
  ApiAccess access{
      fmt::format("https://{}:{}", contains(host, ":") ? "[" + host + "]" : host, port.empty() ? "443" : port)};
  HEADROOM_TRY(load_pem("the service account", "", kAccountDirectory + "ca.crt", access.ca_pem));
  HEADROOM_TRY(load_pem("the service account", "", kAccountDirectory + "token", access.token));
  return access;
}

}  // namespace

std::shared_ptr<Credentials> Credentials::in_cluster() {
  if (environment_variable("KUBERNETES_SERVICE_HOST").empty() || !path_exists(kAccountDirectory + "token"))
    return nullptr;
  return std::make_shared<Credentials>(std::vector<std::string>(), "");
}

std::shared_ptr<Credentials> Credentials::for_user(const std::string& kubeconfig, const std::string& context) {
  std::vector<std::string> paths;
  const std::string listed = environment_variable("KUBECONFIG");
  for (const std::string_view path : split(listed, ':')) {
    if (!path.empty()) paths.emplace_back(path);
  }
  if (!kubeconfig.empty()) paths = {kubeconfig};
  if (const std::string usual = environment_variable("HOME") + "/.kube/config"; paths.empty() && path_exists(usual))
    paths = {usual};
  return paths.empty() ? in_cluster() : std::make_shared<Credentials>(std::move(paths), context, find_kuberc());
}

Result<ApiAccess> Credentials::current(const std::atomic<bool>* stop) {
  if (kubeconfigs_.empty()) return account_access();
  const auto config = merge_kubeconfigs(kubeconfigs_);
  if (!config) return config.error();
  const std::string& name = context_.empty() ? config->current_context() : context_;
  if (name.empty()) return failure("the kubeconfig has no current-context");
  const auto context = find_named(config->contexts(), "context", name);
  if (!context) return context.error();
  const auto cluster = find_named(config->clusters(), "cluster", context->context().cluster());
  if (!cluster) return cluster.error();
  ApiAccess access;
  HEADROOM_TRY(describe_cluster(cluster->cluster(), access));
  access.default_namespace = context->context().namespace_();
  if (context->context().user().empty()) return access;
  const auto user = find_named(config->users(), "user", context->context().user());
  if (!user) return user.error();
  HEADROOM_TRY(describe_user(user->user(), access));
  if (!user->user().has_exec() || !access.token.empty() || !access.key_pem.empty()) return access;

  std::unique_lock lock(mutex_, std::defer_lock);
  while (!lock.try_lock_until(std::chrono::system_clock::now() + 200ms)) {
    if (stop != nullptr && *stop) return failure("stopped while another thread ran the credential plugin");
  }
  if (!issued_ || (issued_->expires_at && *issued_->expires_at <= wall_time())) {
    if (!kuberc_.empty()) HEADROOM_TRY(check_plugin_policy(kuberc_, user->user().exec().command()));
    auto issued = run_exec_plugin(user->user().exec(), access, stop);
    if (!issued) return issued.error();
    issued_ = *std::move(issued);
  }
  access.token = issued_->token;
  if (!issued_->key_pem.empty())
    std::tie(access.certificate_pem, access.key_pem) = std::tie(issued_->certificate_pem, issued_->key_pem);
  return access;
}

void Credentials::forget() {
  const std::lock_guard lock(mutex_);
  issued_.reset();
}

}  // namespace headroom

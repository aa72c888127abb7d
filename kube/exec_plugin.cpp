#include "kube/exec_plugin.h"

#include <absl/strings/escaping.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <map>
#include <thread>

#include "base/clock.h"
#include "base/document/json.h"
#include "base/document/writer.h"
#include "base/file.h"
#include "base/text.h"
#include "base/units.h"

namespace headroom {
namespace {

using Exec = internal::v1::Kubeconfig::Exec;

std::vector<std::string> plugin_environment(const Exec& exec, const ApiAccess& access, bool interactive) {
  std::map<std::string, std::string> variables;
  for (char** entry = environ; *entry != nullptr; ++entry) variables.emplace(split_once(*entry, '='));
  for (const auto& variable : exec.env()) variables[variable.name()] = variable.value();
  JsonValue spec{{"interactive", interactive}};
  if (exec.provide_cluster_info()) {
    spec["cluster"] = {
        {"server", access.server},
        {"certificate-authority-data", absl::Base64Escape(access.ca_pem)},
        {"insecure-skip-tls-verify", access.skip_verification},
        {"config", JsonValue::parse(access.exec_config.empty() ? "null" : access.exec_config, nullptr, false)}};
    if (!access.tls_server_name.empty()) spec["cluster"]["tls-server-name"] = access.tls_server_name;
    if (!access.proxy_url.empty()) spec["cluster"]["proxy-url"] = access.proxy_url;
  }
  variables["KUBERNETES_EXEC_INFO"] =
      json_text({{"apiVersion", exec.api_version()}, {"kind", "ExecCredential"}, {"spec", spec}});
  std::vector<std::string> entries;
  entries.reserve(variables.size());
  for (const auto& [name, value] : variables) entries.push_back(fmt::format("{}={}", name, value));
  return entries;
}

std::vector<char*> as_argv(std::vector<std::string>& texts) {
  std::vector<char*> pointers;
  pointers.reserve(texts.size() + 1);
  for (std::string& text : texts) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

Result<pid_t> spawn_plugin(const Exec& exec, std::vector<std::string> environment, int output, bool interactive) {
  std::vector<std::string> arguments{exec.command()};
  arguments.insert(arguments.end(), exec.args().begin(), exec.args().end());
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  if (!interactive) posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t unblocked;
  sigemptyset(&unblocked);
  posix_spawnattr_setsigmask(&attributes, &unblocked);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  pid_t pid = 0;
  const int code = posix_spawnp(&pid, exec.command().c_str(), &actions, &attributes, as_argv(arguments).data(),
                                as_argv(environment).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (code == 0) return pid;
  return failure("{}. {}", std::generic_category().message(code), printable(trim(exec.install_hint())));
}

// Nothing if the output does not end in time, or is too long for a credential.
std::optional<std::string> read_plugin_output(int fd, Seconds patience, const std::atomic<bool>* stop) {
  const Uptime deadline = uptime() + patience;
  std::string output;
  std::array<char, 4096> buffer{};
  while (uptime() < deadline && (stop == nullptr || !*stop) && std::ssize(output) < kMiB) {
    if (pollfd waiting{fd, POLLIN, 0}; ::poll(&waiting, 1, 200) <= 0) continue;
    const ssize_t size = ::read(fd, buffer.data(), buffer.size());
    if (size <= 0) return output;
    output.append(buffer.data(), static_cast<std::size_t>(size));
  }
  return std::nullopt;
}

Result<std::string> plugin_output(const Exec& exec, const ApiAccess& access, const std::atomic<bool>* stop) {
  const bool interactive = exec.interactive_mode() != "Never" && ::isatty(STDIN_FILENO) == 1;
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) return system_error("pipe");
  const Fd reader(ends[0]);
  const auto pid = spawn_plugin(exec, plugin_environment(exec, access, interactive), Fd(ends[1]).get(), interactive);
  if (!pid) return pid.error();
  // A person may be logging in, in a browser. Only a daemon has nobody to give up for it.
  const Seconds patience = stop == nullptr ? Seconds(24h) : 30s;
  const auto output = read_plugin_output(reader.get(), patience, stop);
  int status = 0;
  // The plugin may close its output and hang.
  for (const Uptime deadline = uptime() + (output ? 2s : 0s); ::waitpid(*pid, &status, WNOHANG) == 0;) {
    if (uptime() >= deadline) ::kill(*pid, SIGKILL);
    std::this_thread::sleep_for(2ms);
  }
  if (!output) return failure("it gave no credential within {}", format_duration(patience));
  if (!WIFEXITED(status) || WEXITSTATUS(status) != 0) return failure("it failed");
  return *output;
}

}  // namespace

Result<IssuedCredential> run_exec_plugin(const Exec& exec, const ApiAccess& access, const std::atomic<bool>* stop) {
  const std::string name = "the credential plugin " + in_quotes(exec.command());
  const auto output = plugin_output(exec, access, stop);
  if (!output) return output.error().within(name);
  internal::v1::ExecCredential credential;
  const auto json = Json::parse(*output);
  const auto& status = json && json->decode(credential) ? credential.status() : internal::v1::ExecCredential::Status();
  if (status.token().empty() && status.client_key_data().empty()) return failure("{} printed no ExecCredential", name);
  return IssuedCredential{status.token(), status.client_certificate_data(), status.client_key_data(),
                          parse_instant(status.expiration_timestamp())};
}

}  // namespace headroom

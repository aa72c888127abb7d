#include "kube/kuberc.h"

#include <unistd.h>

#include <filesystem>

#include "base/document/json.h"
#include "base/file.h"
#include "base/process.h"
#include "base/text.h"

namespace headroom {
namespace {

// Links are not followed, as kubectl does not follow them.
std::filesystem::path locate_program(const std::string& command) {
  const std::string directories = contains(command, "/") ? "" : environment_variable("PATH");
  for (const std::string_view directory : split(directories, ':')) {
    const auto path = std::filesystem::path(directory) / command;
    if (!directory.empty() && ::access(path.c_str(), X_OK) == 0) return path.lexically_normal();
  }
  return std::filesystem::path(command).lexically_normal();
}

}  // namespace

std::string find_kuberc() {
  const std::string named = environment_variable("KUBERC");
  if (named == "off" || environment_variable("KUBECTL_KUBERC") == "false") return "";
  const std::string usual = environment_variable("HOME") + "/.kube/kuberc";
  return !named.empty() || !path_exists(usual) ? named : usual;
}

Status check_plugin_policy(const std::string& kuberc, const std::string& command) {
  const auto text = read_user_file(kuberc);
  const auto documents = text ? Json::parse_documents(*text) : text.error();
  if (!documents) return documents.error().within(kuberc);
  for (const Json& preference : *documents) {
    const std::string policy = preference["credentialPluginPolicy"].text();
    const auto names_it = [&](const Json& entry) {
      return locate_program(entry[entry["command"].is_null() ? "name" : "command"].text()) == locate_program(command);
    };
    if (policy.empty() || policy == "AllowAll" ||
        (policy == "Allowlist" && std::ranges::any_of(preference["credentialPluginAllowlist"].items(), names_it)))
      continue;
    return failure("the credential plugin {} is not allowed by credentialPluginPolicy in {}", in_quotes(command),
                   kuberc);
  }
  return {};
}

}  // namespace headroom

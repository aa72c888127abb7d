#include "kubelet/wrappers.h"

#include "base/text.h"
#include "kubelet/flags.h"
#include "kubelet/keys.h"
#include "kubelet/settings.h"

namespace headroom {
namespace {

enum class Form { kSettings, kText, kFlags, kGke };

struct Wrapper {
  const char* name;
  std::string_view kind;
  std::string_view groups;  // the path to a list of named groups, where it has several
  std::string_view path;
  Form form = Form::kSettings;
};

constexpr auto kWrappers = std::to_array<Wrapper>({
    {"kubeadm", "ConfigMap", "", "data.kubelet", Form::kText},
    {"Talos", "", "", "machine.kubelet.extraConfig"},
    {"Talos", "", "", "machine.kubelet.extraArgs", Form::kFlags},
    {"nodeadm", "NodeConfig", "", "spec.kubelet.config"},
    {"nodeadm", "NodeConfig", "", "spec.kubelet.flags", Form::kFlags},
    {"eksctl", "ClusterConfig", "nodeGroups", "kubeletExtraConfig"},
    {"eksctl", "ClusterConfig", "managedNodeGroups", "kubeletExtraConfig"},
    {"Karpenter", "EC2NodeClass", "", "spec.kubelet"},
    {"Karpenter", "NodePool", "", "spec.template.spec.kubelet"},
    {"k3s or RKE2", "", "", "kubelet-arg", Form::kFlags},
    {"k3s or RKE2", "", "", "kubelet-arg+", Form::kFlags},
    {"k0s", "ClusterConfig", "spec.workerProfiles", "values"},
    {"k0s", "Cluster", "spec.k0s.config.spec.workerProfiles", "values"},
    {"GKE", "", "", "kubeletConfig", Form::kGke},
});

Json value_below(Json holder, std::string_view path) {
  for (const std::string_view step : split(path, '.')) holder = holder[step];
  return holder;
}

// A list of "name=value", with or without the dashes, or a mapping.
Status add_flags_of(const Json& value, WrappedSettings& found) {
  std::vector<std::string> arguments;
  for (const Json& each : value.is_string() ? std::vector{value} : value.items())
    arguments.push_back((each.view().starts_with("--") ? "" : "--") + each.text());
  for (const auto& [name, text] : value.members()) arguments.push_back(fmt::format("--{}={}", name, text.text()));
  const KubeletFlags flags(arguments);
  const auto settings = flags.settings();
  if (!settings) return settings.error();
  for (const auto& [key, setting] : settings->items()) {
    const bool is_whole = find_kubelet_key(key, INT32_MAX)->type == KubeletKey::Type::kWhole;
    const auto number = is_whole ? parse_int(setting.get<std::string>()) : std::nullopt;
    found.settings[key] = number ? JsonValue(*number) : setting;
    if (key != "featureGates") found.replaced.push_back(key);
  }
  std::ranges::copy(flags.other_names(), std::back_inserter(found.other_flags));
  return {};
}

// GKE groups a few settings, and spells the eviction signals in camel case.
JsonValue from_gke(JsonValue settings) {
  for (const auto& [group, inner, key] : {std::tuple("topologyManager", "policy", "topologyManagerPolicy"),
                                          {"topologyManager", "scope", "topologyManagerScope"},
                                          {"memoryManager", "policy", "memoryManagerPolicy"}}) {
    if (settings.contains(group) && settings[group].contains(inner)) settings[key] = JsonValue(settings[group][inner]);
  }
  settings.erase("topologyManager");
  settings.erase("memoryManager");
  for (const char* key : {"evictionSoft", "evictionSoftGracePeriod", "evictionMinimumReclaim"}) {
    if (!settings.contains(key) || !settings[key].is_object()) continue;
    for (const JsonValue signals = std::exchange(settings[key], JsonValue::object());
         const auto& [name, value] : signals.items())
      settings[key][replace_all(replace_all(name, "Available", ".available"), "InodesFree", ".inodesFree")] = value;
  }
  return settings;
}

Status add_wrapped(const Json& value, Form form, WrappedSettings& found) {
  if (form == Form::kFlags) return add_flags_of(value, found);
  const auto document = form == Form::kText ? Json::parse_document(value.text()) : value;
  if (!document) return document.error();
  if (!document->is_object()) return failure("it must be a mapping of keys to values");
  found.settings.merge_patch(form == Form::kGke ? from_gke(settings_in(*document)) : settings_in(*document));
  return {};
}

}  // namespace

Result<std::vector<WrappedSettings>> find_wrapped_settings(const std::string& text) {
  const auto documents = Json::parse_documents(text);
  if (!documents) return documents.error();
  std::vector<WrappedSettings> all;
  for (const Json& document : *documents) {
    for (const Wrapper& wrapper : kWrappers) {
      if (document["kind"].view() != wrapper.kind) continue;
      for (const Json& holder :
           wrapper.groups.empty() ? std::vector{document} : value_below(document, wrapper.groups).items()) {
        const Json value = value_below(holder, wrapper.path);
        if (value.is_null()) continue;
        const std::string name = (wrapper.groups.empty() ? holder["metadata"] : holder)["name"].text();
        auto found = std::ranges::find(all, name, &WrappedSettings::name);
        if (found == all.end()) found = all.insert(found, {wrapper.name, name});
        HEADROOM_TRY(add_wrapped(value, wrapper.form, *found).within(wrapper.path));
      }
    }
  }
  return all;
}

}  // namespace headroom

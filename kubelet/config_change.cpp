#include "kubelet/config_change.h"

#include <functional>

#include "base/text.h"
#include "kubelet/openshift.h"
#include "kubelet/performance_profile.h"
#include "kubelet/wrappers.h"
#include "model/node.h"
#include "model/version.h"

namespace headroom {
namespace {

// OpenShift's main file is named like one.
bool is_drop_in(std::string_view name) { return name.ends_with(".conf") && !name.ends_with("kubelet.conf"); }

ConfigFile layer_of(const char* name, JsonValue settings) {
  settings["kind"] = "KubeletConfiguration";
  return {name, json_text(settings)};
}

JsonValue settings_from(const v1::Kubelet& kubelet, const std::function<bool(std::string_view)>& is_source) {
  const JsonValue all = JsonValue::parse(to_json(kubelet.config(), JsonStyle::kCompact));
  JsonValue settings = JsonValue::object();
  for (const auto& [name, source] : kubelet.value_sources()) {
    const std::string field(split_once(name, '[').first);
    const std::string key(split_once(split_once(name, '[').second, ']').first);
    if (!is_source(source) || !all.contains(field)) continue;
    if (all[field].contains(key)) {
      settings[field][key] = all[field][key];
    } else {
      settings[field] = all[field];
    }
  }
  return settings;
}

// A flag replaces its whole map, except for feature gates.
void add_flags(const v1::Kubelet& kubelet, const std::vector<std::string>& replaced, ConfigLayers& layers) {
  JsonValue flags = settings_from(kubelet, [](std::string_view source) { return source == "flag"; });
  for (const std::string& key : replaced) flags.erase(key);
  JsonValue cleared = JsonValue::object();
  for (const auto& [field, value] : flags.items()) {
    if (field != "featureGates") cleared[field] = nullptr;
  }
  layers.drop_ins.push_back(layer_of("flag", cleared));
  layers.drop_ins.push_back(layer_of("flag", flags));
}

Status unwrap(const std::string& part, ConfigChange& change) {
  std::vector<WrappedSettings> all;
  HEADROOM_TRY(find_wrapped_settings(change.file.text).to(all));
  if (all.empty()) {
    return failure(
        "it is no KubeletConfiguration, and none of the wrappers that Headroom knows. Give the settings alone, or edit "
        "what `kubectl get --raw /api/v1/nodes/NODE/proxy/configz` prints");
  }
  std::vector<std::string> names;
  names.reserve(all.size());
  for (const WrappedSettings& each : all) names.push_back(in_quotes(each.name));
  std::erase_if(all, [&](const WrappedSettings& each) { return !part.empty() && each.name != part; });
  if (all.size() != 1) return failure("it has settings for {}: choose one with --part", join_some(names, 10));
  change.wrapper = all.front().wrapper;
  change.replaced = all.front().replaced;
  change.unread = all.front().other_flags;
  change.file = layer_of(change.file.name.c_str(), all.front().settings);
  return find_config_document(change.file.text).to(change.document);
}

}  // namespace

Result<ConfigChange> ConfigChange::parse(ConfigFile file, std::optional<bool> drop_in, const std::string& part) {
  ConfigChange change{.file = std::move(file)};
  const Status found = find_config_document(change.file.text).to(change.document);
  HEADROOM_TRY(!found && found.error().absent ? unwrap(part, change) : found);
  const std::string kind = change.document["kind"].text();
  const bool fragment = !change.wrapper.empty() || (kind.empty() && change.document["kubeletconfig"].is_null());
  change.kind = kind == "PerformanceProfile"                                 ? Kind::kProfile
                : kind == "KubeletConfig"                                    ? Kind::kKubeletConfig
                : drop_in.value_or(fragment || is_drop_in(change.file.name)) ? Kind::kDropIn
                                                                             : Kind::kWholeFile;
  if (drop_in && change.is_openshifts()) return failure("a {} is neither a drop-in nor a whole file", kind);
  // What an API server has stored has passed these checks.
  if (change.is_openshifts() && change.document["metadata"]["uid"].is_null())
    HEADROOM_TRY(check_openshift_object(change.document));
  const auto settings = find_config(change.file.text);
  if (!settings) return settings.error();
  if (const std::string logs = (*settings)["podLogsDir"].text();
      change.kind == Kind::kWholeFile && !logs.empty() && !logs.starts_with('/'))
    return failure(
        "podLogsDir is relative, so the logs would go below the directory that holds this file: give an absolute path");
  change.settings = settings_in(*settings);
  for (const auto& [key, value] : change.document["spec"]["nodeSelector"].members())
    change.node_selector[key] = value.text();
  if (change.kind == Kind::kProfile) change.unread = unknown_profile_fields(change.document);
  return change;
}

SettingsChange ConfigChange::settings_on(const v1::Snapshot& node) const {
  const v1::Kubelet& running = node.kubelet();
  SettingsChange change{.before = stated_settings(running),
                        .after = settings,
                        .minor = kubernetes_minor(node.node().status().node_info().kubelet_version()),
                        .ignores_unknown_gates = is_openshift(node.node())};
  change.before_has_defaults = change.before.contains("syncFrequency") && change.before.contains("nodeStatusMaxImages");
  if (kind == Kind::kWholeFile) {
    change.after.merge_patch(settings_in(Json::parse(running.drop_in_settings()).value_or({})));
  } else if (kind == Kind::kDropIn && change.before.is_object()) {
    (change.after = change.before).merge_patch(settings);
  } else if (is_openshifts() && change.before.is_object()) {
    // The operator's own settings stay as they are.
    change.before_has_defaults = true;
    for (const JsonValue all = change.before; const auto& [key, value] : all.items()) {
      if (!settings.contains(key)) change.before.erase(key);
    }
  }
  return change;
}

Result<v1::Kubelet> ConfigChange::apply_to(const v1::Snapshot& node) const {
  const v1::Kubelet& running = node.kubelet();
  const SettingsChange change = settings_on(node);
  if (const std::string version = document["apiVersion"].text();
      !is_openshifts() && !version.empty() && version != "kubelet.config.k8s.io/v1beta1")
    return failure("its apiVersion is not kubelet.config.k8s.io/v1beta1");
  HEADROOM_TRY(change.check());
  ConfigLayers layers{.file = file};
  if (kind == Kind::kDropIn) {
    const auto& on_disk = running.has_config_after_restart() ? running.config_after_restart() : running.config();
    JsonValue own = JsonValue::parse(to_json(on_disk, JsonStyle::kAnswerLine));
    for (const std::string& key : replaced) own.erase(key);
    layers = {.drop_ins = {layer_of("the node's", own), file}};
    const auto comes_later = [&](std::string_view source) {
      return is_drop_in(file.name) && is_drop_in(source) && base_name(source) > base_name(file.name);
    };
    layers.drop_ins.push_back(layer_of("the node's later drop-ins", settings_from(running, comes_later)));
  } else if (kind == Kind::kWholeFile) {
    layers.drop_ins.push_back(layer_of("the node's drop-ins", settings_from(running, is_drop_in)));
  }
  if (!is_openshifts()) add_flags(running, replaced, layers);
  auto next = effective_config(layers, change.minor);
  if (next && is_openshifts()) add_openshift_base(document, node, *next);
  return next;
}

Caveats ConfigChange::caveats_on(const v1::Snapshot& node) const {
  const v1::Kubelet& running = node.kubelet();
  Caveats caveats = kind == Kind::kProfile ? Caveats() : settings_on(node).doubts();
  if (!unread.empty()) caveats.doubt(fmt::format("what {} does: Headroom does not read it", join_some(unread, 10)));
  if (is_openshifts()) return caveats;
  if (!node.has_kubelet() || running.flags_hidden() || lookup(running.value_sources(), "maxPods") == "configz") {
    caveats.add(
        Caveat::assumed("no flag or drop-in overrides it",
                        "the kubelet's flags and drop-ins, which would win over this file: they were not read"));
  }
  if (kind != Kind::kDropIn || !wrapper.empty()) return caveats;
  if (running.lacks_config_dir()) {
    caveats.add(Caveat::assumed("the kubelet is given a --config-dir",
                                "where the drop-in would go: the kubelet has no --config-dir, so it reads none"));
  }
  if (is_drop_in(file.name) && (document["kind"].is_null() || document["apiVersion"].is_null()))
    caveats.add(Caveat::assumed(
        "the file gets its apiVersion and kind",
        "the file as it is: the kubelet does not start with a drop-in that lacks its apiVersion or kind"));
  for (const auto& [name, source] : sorted(running.value_sources())) {
    if (is_drop_in(source) && base_name(source) == base_name(file.name) &&
        !settings.contains(split_once(name, '[').first))
      caveats.doubt(
          fmt::format("what {} falls back to, which the node's drop-in of the same name sets and this file drops",
                      split_once(name, '[').first));
  }
  return caveats;
}

Result<v1::Topology> ConfigChange::apply_to(v1::Topology topology) const {
  // The profile's pages take the place of those that the node has.
  if (document["spec"]["hugepages"].is_object()) topology = without_huge_pages(topology);
  HEADROOM_TRY(apply_profile(document, topology));
  return topology;
}

}  // namespace headroom

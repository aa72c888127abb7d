#include "kubelet/config_change.h"

#include <functional>

#include "base/text.h"
#include "kubelet/performance_profile.h"
#include "model/names.h"
#include "model/version.h"

namespace headroom {
namespace {

// OpenShift's main file is named like one.
bool is_drop_in(std::string_view name) { return name.ends_with(".conf") && !name.ends_with("kubelet.conf"); }

ConfigFile layer_of(const char* name, JsonValue settings) {
  settings["kind"] = "KubeletConfiguration";
  return {name, json_text(settings)};
}

// Headroom takes 1 for "1", and the kubelet does not.
Status check_types(const Json& document) {
  using Field = google::protobuf::FieldDescriptor;
  if (const std::string version = document["apiVersion"].text();
      !version.empty() && version != "kubelet.config.k8s.io/v1beta1")
    return failure("its apiVersion is not kubelet.config.k8s.io/v1beta1");
  const auto check = [](const std::string& name, const Json& value, const Field& field) -> Status {
    const bool wants_string = field.cpp_type() == Field::CPPTYPE_STRING;
    if (value.is_null() || value.is_array() || value.is_string() == wants_string) return {};
    return failure("{} must {}be in quotes", name, wants_string ? "" : "not ");
  };
  const auto& type = *v1::KubeletConfiguration::descriptor();
  for (int i = 0; i < type.field_count(); ++i) {
    const Field& field = *type.field(i);
    const Json given = document[field.json_name()];
    if (!field.is_map()) HEADROOM_TRY(check(field.json_name(), given, field));
    for (const auto& [key, value] : (field.is_map() ? given : Json()).members()) {
      HEADROOM_TRY(check(fmt::format("the value of {}[{}]", field.json_name(), printable(shorten(key, 80))), value,
                         *field.message_type()->map_value()));
    }
  }
  return {};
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
void add_flags(const v1::Kubelet& kubelet, ConfigLayers& layers) {
  const JsonValue flags = settings_from(kubelet, [](std::string_view source) { return source == "flag"; });
  JsonValue cleared = JsonValue::object();
  for (const auto& [field, value] : flags.items()) {
    if (field != "featureGates") cleared[field] = nullptr;
  }
  layers.drop_ins.push_back(layer_of("flag", cleared));
  layers.drop_ins.push_back(layer_of("flag", flags));
}

// What the Machine Config Operator starts from.
void add_openshift_defaults(v1::Kubelet& kubelet) {
  v1::KubeletConfiguration& config = *kubelet.mutable_config();
  config.mutable_system_reserved()->insert({{"cpu", "500m"}, {"memory", "1Gi"}, {"ephemeral-storage", "1Gi"}});
  if (lookup(kubelet.value_sources(), "maxPods") == "default") config.set_max_pods(250);
}

}  // namespace

Result<ConfigChange> ConfigChange::parse(ConfigFile file, std::optional<bool> drop_in) {
  ConfigChange change{.file = std::move(file)};
  HEADROOM_TRY(find_config_document(change.file.text).to(change.document));
  const auto settings = find_config(change.file.text);
  if (!settings) return settings.error();
  const std::string kind = change.document["kind"].text();
  const bool fragment = kind.empty() && change.document["kubeletconfig"].is_null();
  change.kind = kind == "PerformanceProfile"                                 ? Kind::kProfile
                : kind == "KubeletConfig"                                    ? Kind::kKubeletConfig
                : drop_in.value_or(fragment || is_drop_in(change.file.name)) ? Kind::kDropIn
                                                                             : Kind::kWholeFile;
  if (drop_in && change.is_openshifts()) return failure("a {} is neither a drop-in nor a whole file", kind);
  for (const auto& [key, value] : change.document["spec"]["nodeSelector"].members())
    change.node_selector[key] = value.text();
  const JsonValue known = JsonValue::parse(to_json(v1::KubeletConfiguration(), JsonStyle::kAnswerLine));
  for (const auto& [key, value] : settings->members()) {
    if (!known.contains(key) && key != "kind" && key != "apiVersion" && key != "localStorageCapacityIsolation")
      change.other_fields.push_back(printable(shorten(key, 80)));
  }
  if (change.kind == Kind::kProfile) change.other_fields = unknown_profile_fields(change.document);
  return change;
}

Result<v1::Kubelet> ConfigChange::apply_to(const v1::Snapshot& node) const {
  const v1::Kubelet& running = node.kubelet();
  ConfigLayers layers{.file = file};
  if (!is_openshifts()) HEADROOM_TRY(check_types(document));
  if (kind == Kind::kDropIn) {
    const auto& on_disk = running.has_config_after_restart() ? running.config_after_restart() : running.config();
    layers = {.drop_ins = {layer_of("the node's", JsonValue::parse(to_json(on_disk, JsonStyle::kAnswerLine))), file}};
    const auto comes_later = [&](std::string_view source) {
      return is_drop_in(file.name) && is_drop_in(source) && base_name(source) > base_name(file.name);
    };
    layers.drop_ins.push_back(layer_of("the node's later drop-ins", settings_from(running, comes_later)));
  } else if (kind == Kind::kWholeFile) {
    layers.drop_ins.push_back(layer_of("the node's drop-ins", settings_from(running, is_drop_in)));
  }
  if (!is_openshifts()) add_flags(running, layers);
  auto next = effective_config(layers, kubernetes_minor(node.node().status().node_info().kubelet_version()));
  if (next && is_openshifts() && has_key(node.node().metadata().labels(), kOpenShiftLabel))
    add_openshift_defaults(*next);
  return next;
}

bool ConfigChange::replaces_drop_in_of(const v1::Kubelet& kubelet) const {
  return kind == Kind::kDropIn && std::ranges::any_of(kubelet.value_sources(), [&](const auto& each) {
           return is_drop_in(each.second) && base_name(each.second) == base_name(file.name);
         });
}

Result<v1::Topology> ConfigChange::apply_to(v1::Topology topology) const {
  // The profile's pages take the place of those that the node has.
  if (document["spec"]["hugepages"].is_object()) topology = without_huge_pages(topology);
  HEADROOM_TRY(apply_profile(document, topology));
  return topology;
}

}  // namespace headroom

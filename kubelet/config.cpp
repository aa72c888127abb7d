#include "kubelet/config.h"

#include <algorithm>

#include "base/document/json.h"
#include "base/text.h"
#include "base/units.h"
#include "kubelet/keys.h"
#include "kubelet/performance_profile.h"
#include "kubelet/settings.h"
#include "model/kubelet_policy.h"
#include "model/kubelet_settings.h"
#include "model/releases.h"
#include "model/resources.h"
#include "model/threshold.h"

namespace headroom {
namespace {

// Null unless the document is a KubeletConfiguration, or wraps one.
Json unwrap_config(const Json& document) {
  if (document["kubeletconfig"].is_object()) return document["kubeletconfig"];
  const std::string kind = document["kind"].text();
  if (kind == "KubeletConfig")
    return document["spec"]["kubeletConfig"].is_object() ? document["spec"]["kubeletConfig"] : *Json::parse("{}");
  if (kind == "KubeletConfiguration" || kind == "PerformanceProfile") return document;
  if (!kind.empty()) return {};
  // A fragment that someone typed counts if it has one of the kubelet's keys, or a slip for one.
  const auto is_key = [](const auto& member) { return !likely_kubelet_key(member.first).empty(); };
  return std::ranges::any_of(document.members(), is_key) ? document : Json();
}

Status merge_layer(const Json& layer, const std::string& source, v1::Kubelet& kubelet) {
  v1::KubeletConfiguration alone;
  HEADROOM_TRY(layer.decode(alone));
  HEADROOM_TRY(KubeletPolicy::parse(alone));
  for (const auto& [name, value] : flatten_settings(alone)) (*kubelet.mutable_value_sources())[name] = source;
  return layer.decode(*kubelet.mutable_config());
}

// The kubelet adds these when it loads the main file, so drop-ins and flags go on top of them.
void add_default_thresholds(int minor, v1::KubeletConfiguration& config) {
  StringMap& hard = *config.mutable_eviction_hard();
  hard.insert({{"memory.available", "100Mi"},
               {"nodefs.available", "10%"},
               {"nodefs.inodesFree", "5%"},
               {"imagefs.available", "15%"}});
  if (minor >= since::kImageInodesThreshold) hard.insert({"imagefs.inodesFree", "5%"});
}

// A flag replaces its whole map, except for feature gates.
Status merge_flags(const KubeletFlags& flags, v1::Kubelet& kubelet) {
  const auto settings = flags.settings();
  if (!settings) return settings.error();
  for (const auto& [field, value] : settings->items()) {
    const auto cleared = Json::parse(json_text({{field, nullptr}}));
    const auto layer = Json::parse(json_text({{field, value}}));
    if (!layer) return layer.error();
    if (field != "featureGates") HEADROOM_TRY(cleared->decode(*kubelet.mutable_config()));
    HEADROOM_TRY(merge_layer(*layer, "flag", kubelet));
  }
  return {};
}

// To the kubelet an empty or zero value is one that is not set.
void fill_defaults(bool enforcement_given, v1::Kubelet& kubelet) {
  v1::KubeletConfiguration& config = *kubelet.mutable_config();
  const auto unless_set = [&](const char* name, std::string* value, const char* fallback) {
    if (!value->empty() && parse_duration(*value) != 0s) return;
    *value = fallback;
    kubelet.mutable_value_sources()->erase(name);
  };
  unless_set("cpuManagerPolicy", config.mutable_cpu_manager_policy(), "none");
  unless_set("cpuManagerReconcilePeriod", config.mutable_cpu_manager_reconcile_period(), "10s");
  unless_set("topologyManagerPolicy", config.mutable_topology_manager_policy(), "none");
  unless_set("topologyManagerScope", config.mutable_topology_manager_scope(), "container");
  unless_set("memoryManagerPolicy", config.mutable_memory_manager_policy(), "None");
  unless_set("imageMinimumGCAge", config.mutable_image_minimum_gc_age(), "2m");
  unless_set("podLogsDir", config.mutable_pod_logs_dir(), "/var/log/pods");
  if (config.max_pods() == 0) config.set_max_pods(110);
  if (!enforcement_given) config.add_enforce_node_allocatable("pods");
}

}  // namespace

Result<Json> find_config_document(const std::string& text) {
  const auto documents = Json::parse_documents(text);
  if (!documents) return documents.error();
  std::vector<Json> found;
  for (const Json& each : *documents) {
    const Json document = each["items"].size() == 1 && each["items"].is_array() ? each["items"].items()[0] : each;
    if (unwrap_config(document).is_object()) found.push_back(document);
  }
  if (found.size() > 1) return failure("it holds {} kubelet configurations, not one", found.size());
  if (found.empty())
    return absence("it is no KubeletConfiguration, /configz reply, KubeletConfig or PerformanceProfile");
  return found[0];
}

Result<Json> find_config(const std::string& text) {
  const auto document = find_config_document(text);
  if (!document) return document.error();
  return (*document)["kind"].text() == "PerformanceProfile" ? config_of_profile(*document) : unwrap_config(*document);
}

Result<v1::Kubelet> effective_config(const ConfigLayers& layers, int kubernetes_minor) {
  v1::Kubelet kubelet;
  const KubeletFlags flags(layers.arguments);
  bool enforcement_given = flags.has("enforce-node-allocatable");
  bool thresholds_given = false;
  const auto merge_file = [&](const ConfigFile& file) -> Result<Json> {
    auto layer = find_config(file.text);
    if (!layer) return Error{layer.error().message}.within(file.name);
    record_settings(*layer, !layers.file || &file != &*layers.file, kubernetes_minor, kubelet);
    HEADROOM_TRY(merge_layer(*layer, file.name, kubelet).within(file.name));
    enforcement_given = enforcement_given || (*layer)["enforceNodeAllocatable"].is_array();
    thresholds_given = thresholds_given || (*layer)["evictionHard"].is_object();
    return layer;
  };

  const Result<Json> main = layers.file ? merge_file(*layers.file) : Json();
  if (!main) return main.error();
  const bool merges =
      kubelet.config().merge_default_eviction_settings() && kubernetes_minor >= since::kMergedEvictionDefaults;
  // A whole reply of /configz, which unlike an excerpt has every duration, shows the outcome: no thresholds is none.
  const bool in_effect =
      layers.file && contains(layers.file->text, "\"kubeletconfig\"") && !(*main)["syncFrequency"].is_null();
  if (layers.file && !in_effect && ((*main)["evictionHard"].is_null() || merges))
    add_default_thresholds(kubernetes_minor, *kubelet.mutable_config());
  for (const ConfigFile& drop_in : layers.drop_ins) HEADROOM_TRY(merge_file(drop_in));
  // The default thresholds come with the main file, so a kubelet without one has none. Where the file is merely not
  // at hand they are assumed, except under drop-ins that set their own, as those of k3s and RKE2 do.
  const bool started_without_file = !layers.arguments.empty() && flags.value("config").empty();
  if (!layers.file && !started_without_file && !thresholds_given)
    add_default_thresholds(kubernetes_minor, *kubelet.mutable_config());
  HEADROOM_TRY(merge_flags(flags, kubelet).within("the command line"));
  fill_defaults(enforcement_given, kubelet);
  for (const auto& [signal, threshold] : sorted(kubelet.config().eviction_soft())) {
    if (Threshold::is_switched_off(threshold) || has_key(kubelet.config().eviction_soft_grace_period(), signal))
      continue;
    return failure("evictionSoft has {}, but evictionSoftGracePeriod does not", signal);
  }

  if (kubelet.file_settings().empty()) kubelet.set_file_settings("{}");
  kubelet.set_lacks_config_dir(!layers.arguments.empty() && !flags.has("config-dir"));
  StringMap sources;
  for (const auto& [name, value] : flatten_settings(kubelet.config())) {
    sources[name] = has_key(kubelet.value_sources(), name) ? printable(kubelet.value_sources().at(name)) : "default";
  }
  kubelet.mutable_value_sources()->swap(sources);
  std::string root = printable(flags.value("root-dir"));
  while (root.size() > 1 && root.ends_with('/')) root.pop_back();
  kubelet.set_root_dir(root.empty() ? kDefaultKubeletRoot : root);
  return kubelet;
}

}  // namespace headroom

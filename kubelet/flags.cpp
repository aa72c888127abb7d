#include "kubelet/flags.h"

#include <algorithm>
#include <array>
#include <cctype>

#include "base/text.h"

namespace headroom {
namespace {

enum class FlagShape { kText, kSwitch, kList, kPairs, kThresholds, kSwitches, kByNode };

struct FlagField {
  const char* flag;
  const char* field;
  FlagShape shape = FlagShape::kText;
};

constexpr std::array<FlagField, 31> kFlagFields{{
    {"cpu-manager-policy", "cpuManagerPolicy"},
    {"cpu-manager-policy-options", "cpuManagerPolicyOptions", FlagShape::kPairs},
    {"cpu-manager-reconcile-period", "cpuManagerReconcilePeriod"},
    {"reserved-cpus", "reservedSystemCPUs"},
    {"kube-reserved", "kubeReserved", FlagShape::kPairs},
    {"system-reserved", "systemReserved", FlagShape::kPairs},
    {"topology-manager-policy", "topologyManagerPolicy"},
    {"topology-manager-scope", "topologyManagerScope"},
    {"topology-manager-policy-options", "topologyManagerPolicyOptions", FlagShape::kPairs},
    {"memory-manager-policy", "memoryManagerPolicy"},
    {"reserved-memory", "reservedMemory", FlagShape::kByNode},
    {"eviction-hard", "evictionHard", FlagShape::kThresholds},
    {"eviction-soft", "evictionSoft", FlagShape::kThresholds},
    {"eviction-soft-grace-period", "evictionSoftGracePeriod", FlagShape::kPairs},
    {"eviction-minimum-reclaim", "evictionMinimumReclaim", FlagShape::kPairs},
    {"enforce-node-allocatable", "enforceNodeAllocatable", FlagShape::kList},
    {"local-storage-capacity-isolation", "localStorageCapacityIsolation", FlagShape::kSwitch},
    {"minimum-image-ttl-duration", "imageMinimumGCAge"},
    {"container-log-max-size", "containerLogMaxSize"},
    {"container-log-max-files", "containerLogMaxFiles"},
    {"max-pods", "maxPods"},
    {"pods-per-core", "podsPerCore"},
    {"feature-gates", "featureGates", FlagShape::kSwitches},
    {"cgroup-root", "cgroupRoot"},
    {"system-reserved-cgroup", "systemReservedCgroup"},
    {"kube-reserved-cgroup", "kubeReservedCgroup"},
    {"image-gc-high-threshold", "imageGCHighThresholdPercent"},
    {"image-gc-low-threshold", "imageGCLowThresholdPercent"},
    {"container-runtime-endpoint", "containerRuntimeEndpoint"},
    {"pod-manifest-path", "staticPodPath"},
    {"pod-logs-dir", "podLogsDir"},
}};

Result<JsonValue> switch_json(std::string_view text) {
  const auto value = parse_bool(text);
  if (!value) return failure("{} is neither true nor false", in_quotes(text));
  return JsonValue(*value);
}

Result<JsonValue> items_json(FlagShape shape, std::string_view text) {
  const char separator = shape == FlagShape::kThresholds ? '<' : '=';
  JsonValue items = shape == FlagShape::kList ? JsonValue::array() : JsonValue::object();
  for (const std::string_view item : split(text, ',')) {
    if (trim(item).empty()) continue;
    if (shape == FlagShape::kList) {
      items.push_back(trim(item));
      continue;
    }
    if (item.find(separator) == std::string_view::npos) return failure("{} lacks its {}", in_quotes(item), separator);
    const auto [key, value] = split_once(item, separator);
    HEADROOM_TRY(
        (shape == FlagShape::kSwitches ? switch_json(trim(value)) : JsonValue(trim(value))).to(items[trim(key)]));
  }
  return items;
}

// The values of a repeated list or map flag add up.
Result<JsonValue> flag_json(FlagShape shape, const std::vector<std::string>& values) {
  if (shape == FlagShape::kText) return JsonValue(printable(values.back()));
  if (shape == FlagShape::kSwitch) return switch_json(values.back());
  if (shape != FlagShape::kByNode) return items_json(shape, printable(join(values, ",")));
  // "0:memory=1Gi,hugepages-2Mi=4Mi;1:memory=2Gi"
  JsonValue nodes = JsonValue::array();
  const std::string all = printable(join(values, ";"));
  for (const std::string_view each : split(all, ';')) {
    const auto limits = items_json(FlagShape::kPairs, split_once(each, ':').second);
    if (!limits) return limits.error();
    if (!trim(each).empty()) nodes.push_back({{"numaNode", trim(split_once(each, ':').first)}, {"limits", *limits}});
  }
  return nodes;
}

Result<std::vector<std::string>> split_like_a_shell(std::string_view text) {
  std::vector<std::string> all;
  bool in_word = false;
  char quote = 0;
  const auto word = [&]() -> std::string& { return std::exchange(in_word, true) ? all.back() : all.emplace_back(); };
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char letter = text[at];
    if (letter == '\\' && quote != '\'' && at + 1 < text.size()) {
      if (text[++at] != '\n') word() += text[at];
    } else if (quote != 0) {
      if (letter == quote) {
        quote = 0;
      } else {
        word().push_back(letter);
      }
    } else if (letter == '"' || letter == '\'') {
      quote = letter;
      word();
    } else if (std::isspace(static_cast<unsigned char>(letter)) != 0) {
      in_word = false;
    } else if (text.substr(at).starts_with("\u00a0")) {  // a no-break space, pasted from a web page
      in_word = false;
      ++at;
    } else if (letter == '#' && !in_word) {
      at = std::min(text.find('\n', at), text.size());
    } else {
      word() += letter;
    }
  }
  if (quote != 0) return failure("a {} is never closed", quote);
  return all;
}

// kubeadm and systemd units keep flags in variables: NAME="--a=b --c=d", or Environment="NAME=--a=b --c=d".
Result<std::vector<std::string>> split_with_variables(std::string_view text) {
  const auto outer = split_like_a_shell(text);
  if (!outer) return outer.error();
  std::vector<std::string> all;
  for (const std::string& word : *outer) {
    const std::size_t flags = word.starts_with('-') ? std::string::npos : word.find("=--");
    const auto inner = flags == std::string::npos ? std::vector{word} : split_like_a_shell(word.substr(flags + 1));
    if (!inner) return inner.error();
    all.insert(all.end(), inner->begin(), inner->end());
  }
  if (std::ranges::none_of(all, [](const std::string& word) { return word.starts_with("--"); }) &&
      std::ranges::any_of(all, [](const std::string& word) { return contains(word, "--"); })) {
    return failure("its flags are not separated by spaces, newlines or NUL bytes");
  }
  return all;
}

}  // namespace

Result<std::vector<std::string>> split_command_line(std::string_view text) {
  if (trim(text).empty()) return failure("it is empty");
  if (text.find('\0') == std::string_view::npos) {
    // MicroK8s keeps its flags in a file, with these variables.
    return split_with_variables(replace_all(replace_all(text, "${SNAP_COMMON}", "/var/snap/microk8s/common"),
                                            "${SNAP_DATA}", "/var/snap/microk8s/current"));
  }
  std::vector<std::string> all;
  for (const std::string_view word : split(text, '\0')) all.emplace_back(trim(word));
  if (all.back().empty()) all.pop_back();  // each argument ends with a NUL
  return all;
}

KubeletFlags::KubeletFlags(const std::vector<std::string>& arguments) {
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    if (!arguments[i].starts_with("--")) continue;
    const auto [spelled, attached] = split_once(std::string_view(arguments[i]).substr(2), '=');
    std::string name(spelled);
    std::ranges::replace(name, '_', '-');
    const bool has_own = contains(arguments[i], "=");
    const bool takes_next = !has_own && i + 1 < arguments.size() && !arguments[i + 1].starts_with('-');
    values_[name].emplace_back(has_own ? attached : takes_next ? std::string_view(arguments[i + 1]) : "true");
  }
}

std::string KubeletFlags::value(const std::string& name) const {
  const auto found = values_.find(name);
  return found == values_.end() ? "" : found->second.back();
}

std::vector<std::string> KubeletFlags::other_names() const {
  std::vector<std::string> names;
  for (const auto& [name, values] : values_) {
    if (name != "v" && name != "node-labels" && std::ranges::count(kFlagFields, name, &FlagField::flag) == 0)
      names.push_back("--" + printable(name));
  }
  return names;
}

Result<JsonValue> KubeletFlags::settings() const {
  JsonValue fields = JsonValue::object();
  for (const FlagField& each : kFlagFields) {
    const auto found = values_.find(each.flag);
    if (found == values_.end()) continue;
    const auto json = flag_json(each.shape, found->second);
    if (!json) return json.error().within(fmt::format("--{}", each.flag));
    fields[each.field] = *json;
  }
  return fields;
}

}  // namespace headroom

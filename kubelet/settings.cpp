#include "kubelet/settings.h"

#include <absl/time/time.h>

#include <filesystem>

#include "base/text.h"
#include "base/units.h"
#include "kubelet/keys.h"
#include "model/releases.h"
#include "model/threshold.h"

namespace headroom {
namespace {

using KeyType = KubeletKey::Type;
using Faults = std::vector<std::string>;

// The real kubelet has been seen to know the gates as they are listed up to this release.
constexpr int kGatesKnownUntil = 34;

bool is_header(std::string_view key) { return key == "kind" || key == "apiVersion"; }

JsonValue value_of(const Json& value) {
  JsonValue made = value.is_object()  ? JsonValue::object()
                   : value.is_array() ? JsonValue::array()
                                      : JsonValue::parse(value.minified());
  for (const auto& [key, inner] : value.members()) made[key] = value_of(inner);
  for (const Json& item : value.items()) made.push_back(value_of(item));
  return made;
}

void resolve_switch(JsonValue& value) {
  const std::string word = value.is_string() ? value.get<std::string>() : "";
  if (word == "true" || word == "false") return;  // those were in quotes
  for (const auto& [words, on] : {std::pair("true yes on y", true), {"false no off n", false}}) {
    if (std::ranges::count(split_whitespace(words), lower(word)) > 0) value = on;
  }
}

// Go's form, which has no days and no spaces.
std::optional<double> go_seconds(const JsonValue& value) {
  absl::Duration duration;
  const std::string text = value.is_string() ? replace_all(value.get<std::string>(), "µ", "u") : "";
  if (contains(text, "inf") || !absl::ParseDuration(text, &duration)) return std::nullopt;
  return absl::ToDoubleSeconds(duration);
}

// Empty if the value has that type.
std::string type_fault(const JsonValue& value, KeyType type) {
  const auto all = [&](auto holds) {
    return std::ranges::all_of(value, [&](const JsonValue& each) { return each.is_null() || (each.*holds)(); });
  };
  switch (type) {
    case KeyType::kSwitch:
      return value.is_boolean() ? "" : "true or false, not in quotes";
    case KeyType::kWhole:
      return value.is_number_integer() && value >= INT32_MIN && value <= INT32_MAX ? ""
                                                                                   : "a whole number, not in quotes";
    case KeyType::kLong:
      return value.is_number_integer() ? "" : "a whole number, not in quotes";
    case KeyType::kNumber:
      return value.is_number() || (value.is_string() && value.get<std::string>().ends_with('0') &&
                                   parse_double(value.get<std::string>()))
                 ? ""
                 : "a number";
    case KeyType::kText:
      return value.is_string() ? "" : "text, in quotes";
    case KeyType::kDuration:
      return go_seconds(value) ? "" : "a duration such as 90s or 48h; the kubelet knows no days";
    case KeyType::kTexts:
      return value.is_array() && all(&JsonValue::is_string) ? "" : "a list of texts";
    case KeyType::kTextMap:
      return value.is_object() && all(&JsonValue::is_string) ? "" : "a mapping whose values are in quotes";
    case KeyType::kSwitchMap:
      return value.is_object() && all(&JsonValue::is_boolean) ? ""
                                                              : "a mapping of names to true or false, not in quotes";
    case KeyType::kObject:
      return value.is_object() ? "" : "a mapping of keys to values";
    default:
      return value.is_array() && all(&JsonValue::is_object) ? "" : "a list of mappings";
  }
}

// To the kubelet a zero or empty value is mostly one that is not set.
bool is_unset(const JsonValue& value) {
  return value.empty() || (value.is_string() && value.get_ref<const std::string&>().empty()) || value == 0 ||
         go_seconds(value) == 0;
}

bool is_default(const JsonValue& value, const KubeletKey& key) {
  if (value.is_null() || key.fallback.empty()) return is_unset(value);
  const JsonValue fallback = JsonValue::parse(key.fallback);
  return value == fallback || (key.type == KeyType::kDuration && go_seconds(value) == go_seconds(fallback));
}

// Empty if the value keeps to its key's rule.
std::string rule_fault(const JsonValue& value, const KubeletKey& key) {
  // Unlike most, these are not given their defaults when they are zero.
  constexpr std::array<std::string_view, 6> kZeroCounts{"containerLogMaxFiles",        "containerLogMaxWorkers",
                                                        "containerLogMonitorInterval", "maxParallelImagePulls",
                                                        "cpuCFSQuotaPeriod",           "memoryThrottlingFactor"};
  if (key.rule.empty() || key.type == KeyType::kObject ||
      (is_unset(value) && std::ranges::count(kZeroCounts, key.name) == 0))
    return "";
  if (key.type == KeyType::kText)
    return std::ranges::count(split_whitespace(key.rule), value.get<std::string>()) > 0
               ? ""
               : "one of " + replace_all(key.rule, " ", ", ");
  const std::string_view least = key.rule.substr(0, key.rule.find(".."));
  const std::string_view most = key.rule.substr(least.size() + 2);
  const double number = key.type == KeyType::kDuration ? *go_seconds(value)
                        : value.is_number()            ? value.get<double>()
                                                       : *parse_double(value.get<std::string>());
  if (number >= parse_double(least) && number <= parse_double(most).value_or(number) &&
      (key.type != KeyType::kNumber || number > 0))
    return "";
  const char* unit = key.type == KeyType::kDuration ? "s" : "";
  return most.empty() ? fmt::format("at least {}{}", least, unit)
                      : fmt::format("from {}{} to {}{}", least, unit, most, unit);
}

class SettingsCheck {
 public:
  SettingsCheck(const JsonValue& settings, const SettingsChange& change) : settings_(settings), change_(change) {}

  Faults run() && {
    for (const auto& [name, value] : settings_.items()) {
      const KubeletKey* key = find_kubelet_key(name, change_.minor);
      if (key == nullptr || value.is_null()) continue;
      if (const std::string wanted = type_fault(value, key->type); !wanted.empty())
        refuse("{} must be {}", name, wanted);
    }
    // The other rules read the values by their types.
    if (!faults_.empty()) return std::move(faults_);
    for (const auto& [name, value] : settings_.items()) {
      if (const KubeletKey* key = find_kubelet_key(name, change_.minor); key != nullptr && !value.is_null())
        check_key(*key, value);
    }
    check_gates();
    check_eviction();
    check_shutdown();
    check_pairs();
    check_objects();
    return std::move(faults_);
  }

 private:
  template <class... Args>
  void refuse(fmt::format_string<Args...> format, Args&&... args) {
    faults_.push_back(printable(fmt::format(format, std::forward<Args>(args)...)));
  }

  JsonValue at(const char* name) const {
    return find_kubelet_key(name, change_.minor) != nullptr ? settings_.value(name, JsonValue()) : JsonValue();
  }
  JsonValue map_at(const char* name) const { return at(name).is_object() ? at(name) : JsonValue::object(); }
  std::string text_at(const char* name) const { return at(name).is_string() ? at(name).get<std::string>() : ""; }
  double seconds_at(const char* name) const { return go_seconds(at(name)).value_or(0); }

  bool is_on(std::string_view name) const {
    const JsonValue gates = map_at("featureGates");
    const FeatureGate& gate = *find_feature_gate(name);
    const bool by_default = gate.on_by_default != 0 && change_.minor >= gate.on_by_default;
    const JsonValue stated = gates.value(std::string(name), JsonValue());
    if (stated.is_boolean()) return stated;
    return by_default ? gates.value("AllBeta", JsonValue()) != false
                      : gates.value("AllAlpha", JsonValue()) == true || gates.value("AllBeta", JsonValue()) == true;
  }

  void check_key(const KubeletKey& key, const JsonValue& value) {
    if (const std::string wanted = rule_fault(value, key); !wanted.empty()) refuse("{} must be {}", key.name, wanted);
    if (!key.gate.empty() && !is_default(value, key) && !is_on(key.gate))
      refuse("{} needs the feature gate {}", key.name, key.gate);
  }

  void check_gates() {
    for (const JsonValue gates = map_at("featureGates"); const auto& [name, on] : gates.items()) {
      const FeatureGate* gate = find_feature_gate(name);
      const std::string_view meant = gate == nullptr ? likely_feature_gate(name) : "";
      if (gate != nullptr && gate->locked != 0 && change_.minor >= gate->locked &&
          (gate->removed == 0 || change_.minor < gate->removed) && on == false)
        refuse("the feature gate {} is locked on since Kubernetes 1.{}", name, gate->locked);
      if (change_.ignores_unknown_gates || on.is_null()) continue;
      if (lower(meant) == lower(name)) refuse("there is no feature gate {}; did you mean {}?", name, meant);
      if (gate != nullptr && gate->removed != 0 && change_.minor >= gate->removed)
        refuse("the feature gate {} was removed in Kubernetes 1.{}", name, gate->removed);
      if (gate != nullptr && change_.minor < gate->since)
        refuse("the feature gate {} comes only with Kubernetes 1.{}", name, gate->since);
    }
  }

  void check_eviction() {
    for (const JsonValue periods = map_at("evictionSoftGracePeriod"); const auto& [signal, period] : periods.items()) {
      if (!kSignalNames.parse(signal))
        refuse("evictionSoftGracePeriod has {}, which is no eviction signal", in_quotes(signal));
      if (!period.is_null() && go_seconds(period).value_or(-1) < 0)
        refuse("evictionSoftGracePeriod[{}] must be a duration such as 90s or 48h", signal);
    }
    for (const JsonValue reclaims = map_at("evictionMinimumReclaim"); const auto& [signal, amount] : reclaims.items()) {
      const std::string text = amount.is_string() ? amount.get<std::string>() : "";
      if (text.ends_with('%') && parse_double(split_once(text, '%').first) <= 0)
        refuse("evictionMinimumReclaim[{}] must be above 0%", signal);
    }
  }

  void check_shutdown() {
    if (seconds_at("shutdownGracePeriodCriticalPods") > seconds_at("shutdownGracePeriod"))
      refuse("shutdownGracePeriodCriticalPods must not be longer than shutdownGracePeriod");
    if (!at("shutdownGracePeriodByPodPriority").empty() && seconds_at("shutdownGracePeriod") > 0)
      refuse("shutdownGracePeriodByPodPriority cannot go with shutdownGracePeriod");
    for (const JsonValue& step : at("shutdownGracePeriodByPodPriority")) {
      if (!std::ranges::all_of(step, &JsonValue::is_number_integer))
        refuse("shutdownGracePeriodByPodPriority must hold whole numbers");
    }
  }

  void check_pairs() {
    constexpr double kDefaultMinimumAge = 120;
    const double minimum_age =
        seconds_at("imageMinimumGCAge") != 0 ? seconds_at("imageMinimumGCAge") : kDefaultMinimumAge;
    if (seconds_at("imageMaximumGCAge") > 0 && seconds_at("imageMaximumGCAge") <= minimum_age)
      refuse("imageMaximumGCAge must be longer than imageMinimumGCAge");
    if (at("serializeImagePulls") == true && at("maxParallelImagePulls") > 1)
      refuse("maxParallelImagePulls above 1 needs serializeImagePulls to be false");
    if (!text_at("systemCgroups").empty() && text_at("cgroupRoot").empty()) refuse("systemCgroups needs cgroupRoot");
    if (at("enableSystemLogQuery") == true && at("enableSystemLogHandler") == false)
      refuse("enableSystemLogQuery needs enableSystemLogHandler");
    if (at("runOnce") == true && change_.minor >= since::kRunOnceRefused) refuse("runOnce is no longer supported");
    if (contains(text_at("reservedSystemCPUs"), " ")) refuse("reservedSystemCPUs must have no spaces");
    if (const std::string hidden = text_at("showHiddenMetricsForVersion");
        !hidden.empty() && hidden != fmt::format("1.{}", change_.minor - 1))
      refuse("showHiddenMetricsForVersion must be 1.{}, the release before the kubelet's", change_.minor - 1);
    if (const std::filesystem::path logs = text_at("podLogsDir");
        !logs.empty() &&
        (logs.is_relative() || logs.lexically_normal().native() != logs.native() || !logs.has_filename()))
      refuse("podLogsDir must be an absolute path in its shortest form");
  }

  void check_objects() {
    constexpr double kLongestBackOff = 300;
    const JsonValue swap = map_at("memorySwap").value("swapBehavior", JsonValue());
    if (!is_unset(swap) && swap != "LimitedSwap" &&
        swap != (change_.minor >= since::kNoSwap ? "NoSwap" : "UnlimitedSwap"))
      refuse("memorySwap.swapBehavior must be LimitedSwap, or be left out");
    const JsonValue back_off = map_at("crashLoopBackOff").value("maxContainerRestartPeriod", JsonValue());
    if (!back_off.is_null() && !(go_seconds(back_off) >= 1 && go_seconds(back_off) <= kLongestBackOff))
      refuse("crashLoopBackOff.maxContainerRestartPeriod must be a duration from 1s to 300s");
    const JsonValue mode = map_at("authorization").value("mode", JsonValue());
    if (!is_unset(mode) && mode != "Webhook" && mode != "AlwaysAllow")
      refuse("authorization.mode must be Webhook or AlwaysAllow");
    const JsonValue format = map_at("logging").value("format", JsonValue());
    if (!is_unset(format) && format != "text" && format != "json") refuse("logging.format must be text or json");
  }

  const JsonValue& settings_;
  const SettingsChange& change_;
  Faults faults_;
};

// Whether `whole` has every value that `part` sets.
bool sets_alike(const JsonValue& part, const JsonValue& whole) {
  if (!part.is_object())
    return part == whole || is_unset(part) || (go_seconds(part) && go_seconds(part) == go_seconds(whole));
  return std::ranges::all_of(part.items(), [&](const auto& each) {
    return sets_alike(each.value(), whole.is_object() ? whole.value(each.key(), JsonValue()) : JsonValue());
  });
}

void doubt_gates(const SettingsChange& change, Caveats& caveats) {
  const auto gates_of = [](const JsonValue& settings) {
    return settings.contains("featureGates") && settings["featureGates"].is_object() ? settings["featureGates"]
                                                                                     : JsonValue::object();
  };
  const JsonValue before = gates_of(change.before);
  const JsonValue after = gates_of(change.after);
  JsonValue all = before;
  all.update(after);
  for (const auto& [name, ignored] : all.items()) {
    const FeatureGate* gate = find_feature_gate(name);
    const JsonValue by_default =
        gate == nullptr ? JsonValue() : JsonValue(gate->on_by_default != 0 && change.minor >= gate->on_by_default);
    const bool may_be_gone = gate != nullptr && gate->locked != 0 && change.minor > kGatesKnownUntil &&
                             after.contains(name) && !before.contains(name);
    if (!may_be_gone &&
        (before.value(name, by_default) == after.value(name, by_default) || (gate != nullptr && gate->is_judged)))
      continue;
    const std::string_view meant = gate == nullptr ? likely_feature_gate(name) : "";
    caveats.doubt(gate != nullptr && !may_be_gone
                      ? fmt::format("what the change of the feature gate {} does", name)
                      : fmt::format("whether the kubelet has the feature gate {}{}, without which it does not start",
                                    in_quotes(name), meant.empty() ? "" : fmt::format(" (did you mean {}?)", meant)));
  }
}

}  // namespace

JsonValue settings_in(const Json& document) {
  JsonValue settings = document.is_object() ? value_of(document) : JsonValue::object();
  for (const auto& [name, value] : settings.items()) {
    const KubeletKey* key = find_kubelet_key(name, INT32_MAX);
    if (key != nullptr && key->type == KeyType::kSwitch) resolve_switch(value);
    if (key != nullptr && key->type == KeyType::kSwitchMap && value.is_object())
      std::ranges::for_each(value, resolve_switch);
  }
  return settings;
}

JsonValue stated_settings(const v1::Kubelet& kubelet) {
  if (kubelet.file_settings().empty()) return {};
  JsonValue settings = settings_in(Json::parse(kubelet.file_settings()).value_or({}));
  settings.merge_patch(settings_in(Json::parse(kubelet.drop_in_settings()).value_or({})));
  return settings;
}

void record_settings(const Json& document, bool is_drop_in, int minor, v1::Kubelet& kubelet) {
  constexpr int kMostUnknownKeys = 20;
  std::string& record = is_drop_in ? *kubelet.mutable_drop_in_settings() : *kubelet.mutable_file_settings();
  JsonValue known = JsonValue::object();
  for (const JsonValue settings = settings_in(document); const auto& [name, value] : settings.items()) {
    const KubeletKey* key = find_kubelet_key(name, minor);
    if (key != nullptr && key->bearing != KubeletKey::Bearing::kSecret) known[name] = value;
    if (key == nullptr && !is_header(name) && kubelet.unknown_keys_size() < kMostUnknownKeys)
      kubelet.add_unknown_keys(describe_unknown_key(name, minor));
  }
  JsonValue all = record.empty() ? JsonValue::object() : JsonValue::parse(record);
  all.merge_patch(known);
  record = json_text(all);
}

std::string describe_unknown_key(const std::string& name, int minor) {
  const std::string shown = printable(shorten(name, 80));
  if (const KubeletKey* later = find_kubelet_key(name, INT32_MAX); later != nullptr && later->since > minor)
    return fmt::format("{} (which comes with Kubernetes 1.{})", shown, later->since);
  const std::string_view meant = likely_kubelet_key(name);
  return meant.empty() ? shown : fmt::format("{} (did you mean {}?)", shown, meant);
}

Status SettingsChange::check() const {
  const Faults running = before.is_object() ? SettingsCheck(before, *this).run() : Faults();
  for (const std::string& fault : SettingsCheck(after, *this).run()) {
    if (std::ranges::count(running, fault) == 0) return Error{fault};
  }
  return {};
}

Caveats SettingsChange::doubts() const {
  Caveats caveats;
  std::vector<std::string> unjudged;
  for (const KubeletKey& key : kubelet_keys()) {
    const std::string name(key.name);
    const JsonValue was = before.is_object() ? before.value(name, JsonValue()) : JsonValue();
    const JsonValue now = after.value(name, JsonValue());
    const bool same =
        (before.is_object() && is_default(was, key) && is_default(now, key)) || (!now.is_null() && was == now) ||
        (before.is_null() && now.is_null()) ||
        (key.type == KeyType::kObject && sets_alike(now, was) && (before_has_defaults || sets_alike(was, now)));
    if (key.bearing >= KubeletKey::Bearing::kUnjudged && key.since <= minor && !same) unjudged.push_back(name);
    if (key.type != KeyType::kObject || key.rule.empty() || !now.is_object()) continue;
    for (const auto& [inner, value] : now.items()) {
      if (std::ranges::count(split_whitespace(key.rule), inner) == 0 && !was.contains(inner))
        caveats.doubt(
            fmt::format("what is meant by {}.{}: the kubelet has no such key", name, printable(shorten(inner, 80))));
    }
  }
  const std::string names = join_some(unjudged, 10);
  if (!unjudged.empty() && before.is_null()) {
    caveats.add(Caveat::assumed("the settings that were not read keep their values",
                                fmt::format("whether {} change: their present values were not read", names)));
  } else if (!unjudged.empty()) {
    caveats.doubt(fmt::format("what the change of {} does: that rests on the host, the runtime or the network", names));
  }
  for (const auto& [name, value] : after.items()) {
    if (!is_header(name) && find_kubelet_key(name, minor) == nullptr)
      caveats.doubt(fmt::format("what is meant by {}: the kubelet has no such key, and ignores it",
                                describe_unknown_key(name, minor)));
  }
  doubt_gates(*this, caveats);
  return caveats;
}

}  // namespace headroom

// The values that the kubelet would refuse to start with.
#include <algorithm>

#include "base/text.h"
#include "base/units.h"
#include "kubelet/config.h"
#include "model/cpu_set.h"
#include "model/resources.h"
#include "model/threshold.h"

namespace headroom {
namespace {

Status check_choice(const char* field, const std::string& value, const std::vector<std::string>& choices) {
  if (value.empty() || std::ranges::find(choices, value) != choices.end()) return {};
  return failure("{}: {} is not one of {}", field, in_quotes(value), join(choices));
}

template <class Valid>
Status check_values(const char* field, const StringMap& map, const char* expected, Valid valid) {
  for (const auto& [key, value] : sorted(map)) {
    if (!valid(value)) return failure("{}[{}]: {} is not {}", field, printable(key), in_quotes(value), expected);
  }
  return {};
}

Status check_thresholds(const char* field, const StringMap& thresholds) {
  for (const auto& [signal, value] : sorted(thresholds)) {
    if (std::ranges::find(kSignalNames, signal) == kSignalNames.end()) {
      return failure("{}: {} is not an eviction signal", field, in_quotes(signal));
    }
    if (Quantity::parse(value) == Quantity() && !std::string_view(field).ends_with("Reclaim")) {
      return failure("{}[{}]: a quantity must be above zero; 0% switches a threshold off", field, signal);
    }
  }
  return check_values(field, thresholds, "a quantity or a percentage", Threshold::parse);
}

Status check_reservation(const char* field, const StringMap& amounts) {
  for (const auto& [resource, amount] : sorted(amounts))
    HEADROOM_TRY(check_choice(field, std::string(resource), {"cpu", "memory", "ephemeral-storage", "pid"}));
  return check_values(field, amounts, "a quantity",
                      [](const std::string& text) { return Quantity::parse(text) >= Quantity(); });
}

}  // namespace

Status check_config(const v1::KubeletConfiguration& config) {
  HEADROOM_TRY(check_choice("cpuManagerPolicy", config.cpu_manager_policy(), {"none", "static"}));
  HEADROOM_TRY(check_choice("topologyManagerPolicy", config.topology_manager_policy(),
                            {"none", "best-effort", "restricted", "single-numa-node"}));
  HEADROOM_TRY(check_choice("topologyManagerScope", config.topology_manager_scope(), {"container", "pod"}));
  if (!CpuSet::parse(config.reserved_system_cpus())) {
    return failure("reservedSystemCPUs: {} is not a CPU list such as 0-1,4", in_quotes(config.reserved_system_cpus()));
  }
  HEADROOM_TRY(check_reservation("kubeReserved", config.kube_reserved()));
  HEADROOM_TRY(check_reservation("systemReserved", config.system_reserved()));
  HEADROOM_TRY(
      check_values("cpuManagerPolicyOptions", config.cpu_manager_policy_options(), "true or false", parse_bool));
  HEADROOM_TRY(check_thresholds("evictionHard", config.eviction_hard()));
  HEADROOM_TRY(check_thresholds("evictionSoft", config.eviction_soft()));
  HEADROOM_TRY(check_thresholds("evictionMinimumReclaim", config.eviction_minimum_reclaim()));
  HEADROOM_TRY(
      check_values("evictionSoftGracePeriod", config.eviction_soft_grace_period(), "a duration", parse_duration));
  for (const auto& [field, value] : {std::pair("cpuManagerReconcilePeriod", config.cpu_manager_reconcile_period()),
                                     std::pair("imageMinimumGCAge", config.image_minimum_gc_age())}) {
    if (!value.empty() && !parse_duration(value)) return failure("{}: {} is not a duration", field, in_quotes(value));
  }
  if (config.max_pods() < 0 || config.pods_per_core() < 0) return failure("maxPods and podsPerCore cannot be negative");
  return {};
}

}  // namespace headroom

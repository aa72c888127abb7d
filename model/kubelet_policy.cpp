#include "model/kubelet_policy.h"

#include "base/text.h"
#include "base/units.h"

namespace headroom {
namespace {

using PolicyOption = std::pair<std::string_view, bool AdmissionPolicy::*>;
constexpr std::array<PolicyOption, 9> kPolicyOptions{{
    {"full-pcpus-only", &AdmissionPolicy::full_pcpus_only},
    {"strict-cpu-reservation", &AdmissionPolicy::reserved_outside_pool},
    {"distribute-cpus-across-numa", &AdmissionPolicy::across_numa},
    {"distribute-cpus-across-cores", &AdmissionPolicy::across_cores},
    {"prefer-align-cpus-by-uncorecache", &AdmissionPolicy::align_by_l3},
    {"align-by-socket", &AdmissionPolicy::align_by_socket},
    {"prefer-closest-numa-nodes", &AdmissionPolicy::prefer_closest_numa},
    {"PodLevelResourceManagers", &AdmissionPolicy::pod_level_managers},
    {"PodLevelResources=false", &AdmissionPolicy::pod_level_resources_off},
}};

template <class Enum, std::size_t kCount>
Status read_choice(const char* field, const std::string& word, const Spellings<Enum, kCount>& names, Enum& into) {
  const auto value = word.empty() ? into : names.parse(word);
  if (!value)
    return failure("{}: {} is not one of {}", field, in_quotes(word), join({names.words.begin(), names.words.end()}));
  into = *value;
  return {};
}

Status read_period(const std::string& field, const std::string& text, Seconds& into) {
  const auto period = text.empty() ? into : parse_duration(text);
  if (!period) return failure("{}: {} is not a duration", field, in_quotes(text));
  into = *period;
  return {};
}

Status read_managers(const v1::KubeletConfiguration& config, AdmissionPolicy& policy) {
  HEADROOM_TRY(read_choice("cpuManagerPolicy", config.cpu_manager_policy(), kCpuPolicyNames, policy.cpu));
  HEADROOM_TRY(read_choice("memoryManagerPolicy", config.memory_manager_policy(), kMemoryPolicyNames, policy.memory));
  HEADROOM_TRY(
      read_choice("topologyManagerPolicy", config.topology_manager_policy(), kTopologyPolicyNames, policy.topology));
  HEADROOM_TRY(read_choice("topologyManagerScope", config.topology_manager_scope(), kTopologyScopeNames, policy.scope));
  // One under the wrong key does nothing but stop the kubelet.
  const auto is_among = [](std::string_view options, const std::string& name) {
    return std::ranges::count(split_whitespace(options), name) > 0;
  };
  for (const auto& [name, value] : sorted(config.cpu_manager_policy_options())) {
    const auto on = parse_bool(value);
    if (!on) return failure("cpuManagerPolicyOptions[{}]: {} is not true or false", printable(name), in_quotes(value));
    if (*on && policy.cpu == CpuPolicy::kStatic && !is_among(kTopologyManagerOptions, name)) policy.switch_on(name);
  }
  for (const auto& [name, value] : sorted(config.topology_manager_policy_options())) {
    // max-allowable-numa-nodes only lets the kubelet start.
    if (name != "max-allowable-numa-nodes" && parse_bool(value) != false && !is_among(kCpuManagerOptions, name))
      policy.switch_on(name);
  }
  for (const auto& [gate, on] : config.feature_gates()) {
    if (gate == "PodLevelResourceManagers") policy.pod_level_managers = on;
    if (gate == "PodLevelResources") policy.pod_level_resources_off = !on;
  }
  return {};
}

Status read_reservation(const char* field, const StringMap& amounts, ResourceList& total) {
  for (const auto& [resource, text] : sorted(amounts)) {
    if (resource != kCpu && resource != kMemory && resource != kEphemeralStorage && resource != "pid") {
      return failure("{}: {} is not one of cpu, memory, ephemeral-storage, pid", field, in_quotes(resource));
    }
  }
  return total.read(field, amounts);
}

Status read_thresholds(const char* field, const StringMap& texts, std::optional<Threshold> EvictionRule::*member,
                       KubeletPolicy& policy) {
  const bool is_line = member != &EvictionRule::minimum_reclaim;
  for (const auto& [name, text] : sorted(texts)) {
    const auto signal = kSignalNames.parse(name);
    if (!signal) return failure("{}: {} is not an eviction signal", field, in_quotes(name));
    const auto threshold = Threshold::parse(text);
    if (!threshold) return failure("{}[{}]: {} is not a quantity or a percentage", field, name, in_quotes(text));
    if (is_line && Quantity::parse(text) == Quantity()) {
      return failure("{}[{}]: a quantity must be above zero; 0% switches a threshold off", field, name);
    }
    if (!is_line || !Threshold::is_switched_off(text))
      policy.eviction[static_cast<std::size_t>(*signal)].*member = threshold;
  }
  return {};
}

Status read_eviction(const v1::KubeletConfiguration& config, KubeletPolicy& policy) {
  HEADROOM_TRY(read_thresholds("evictionHard", config.eviction_hard(), &EvictionRule::hard, policy));
  HEADROOM_TRY(read_thresholds("evictionSoft", config.eviction_soft(), &EvictionRule::soft, policy));
  HEADROOM_TRY(read_thresholds("evictionMinimumReclaim", config.eviction_minimum_reclaim(),
                               &EvictionRule::minimum_reclaim, policy));
  for (const auto& [name, text] : sorted(config.eviction_soft_grace_period())) {
    Seconds grace{};
    HEADROOM_TRY(read_period(fmt::format("evictionSoftGracePeriod[{}]", printable(name)), text, grace));
    if (const auto signal = kSignalNames.parse(name)) policy.eviction[static_cast<std::size_t>(*signal)].grace = grace;
  }
  return {};
}

}  // namespace

void AdmissionPolicy::switch_on(const std::string& option) {
  const auto* known = std::ranges::find(kPolicyOptions, option, &PolicyOption::first);
  if (known == kPolicyOptions.end()) {
    unknown_options.push_back(option);
  } else {
    this->*known->second = true;
  }
}

std::vector<std::string> AdmissionPolicy::options() const {
  std::vector<std::string> names = unknown_options;
  for (const auto& [name, member] : kPolicyOptions) {
    if (this->*member) names.emplace_back(name);
  }
  return names;
}

Result<KubeletPolicy> KubeletPolicy::parse(const v1::KubeletConfiguration& config, bool partitioned) {
  KubeletPolicy policy{
      .partitioned = partitioned, .max_pods = config.max_pods(), .pods_per_core = config.pods_per_core()};
  HEADROOM_TRY(read_managers(config, policy.admission));
  if (partitioned && policy.admission.cpu == CpuPolicy::kStatic) policy.admission.reserved_outside_pool = true;
  const auto cpus = CpuSet::parse(config.reserved_system_cpus());
  if (!cpus)
    return failure("reservedSystemCPUs: {} is not a CPU list such as 0-1,4", in_quotes(config.reserved_system_cpus()));
  policy.reserved_cpus = *cpus;
  HEADROOM_TRY(read_reservation("kubeReserved", config.kube_reserved(), policy.reserved));
  policy.kube_reserved = policy.reserved;
  HEADROOM_TRY(read_reservation("systemReserved", config.system_reserved(), policy.reserved));
  if (!cpus->empty()) policy.reserved.set(kCpu, Quantity::from_value(cpus->size()));
  for (const auto& each : config.reserved_memory())
    HEADROOM_TRY(policy.reserved_memory[each.numa_node()].read("reservedMemory", each.limits()));
  HEADROOM_TRY(read_eviction(config, policy));
  HEADROOM_TRY(
      read_period("cpuManagerReconcilePeriod", config.cpu_manager_reconcile_period(), policy.reconcile_period));
  HEADROOM_TRY(read_period("imageMinimumGCAge", config.image_minimum_gc_age(), policy.image_minimum_age));
  const auto log_size =
      config.container_log_max_size().empty() ? policy.log_file_size : Quantity::parse(config.container_log_max_size());
  if (!log_size)
    return failure("containerLogMaxSize: {} is not a quantity", in_quotes(config.container_log_max_size()));
  policy.log_file_size = *log_size;
  if (config.container_log_max_files() > 0) policy.log_files = config.container_log_max_files();
  if (const auto gate = config.feature_gates().find("HugepageAwareEviction"); gate != config.feature_gates().end())
    policy.sees_hugepages = gate->second;
  if (policy.max_pods < 0 || policy.pods_per_core < 0) return failure("maxPods and podsPerCore cannot be negative");
  policy.enforces_pods = std::ranges::count(config.enforce_node_allocatable(), "pods") > 0;
  policy.isolates_storage = !config.has_local_storage_capacity_isolation() || config.local_storage_capacity_isolation();
  return policy;
}

}  // namespace headroom

// Configurations that parse, and with which the kubelet still does not start.
#include "analysis/allocatable.h"
#include "analysis/restart/checks.h"
#include "base/text.h"
#include "model/releases.h"

namespace headroom {
namespace {

struct OptionStages {
  std::string_view name;
  int beta = since::kNewestKnown + 1;
  int stable = since::kNewestKnown + 1;
};

constexpr auto kOptionStages = std::to_array<OptionStages>({
    {"full-pcpus-only", 0, since::kFullCoresAreStable},
    {"strict-cpu-reservation", since::kStrictReservationIsBeta, since::kStrictReservationIsStable},
    {"distribute-cpus-across-numa", since::kStrictReservationIsBeta},
    {"prefer-align-cpus-by-uncorecache", since::kL3AlignmentIsBeta, since::kL3AlignmentIsStable},
    {"distribute-cpus-across-cores"},
    {"align-by-socket"},
});

void check_cpu_settings(const Machine* machine, const KubeletPolicy& next, std::vector<StartFault>& faults) {
  const AdmissionPolicy& policy = next.admission;
  if (machine != nullptr && !next.reserved_cpus.within(machine->online)) {
    faults.push_back({"ReservedCpusOffline",
                      fmt::format("reservedSystemCPUs names CPUs {}, which are not online",
                                  (next.reserved_cpus - machine->online).str()),
                      fmt::format("Choose reservedSystemCPUs from {}.", machine->online.str())});
  }
  if (policy.cpu != CpuPolicy::kStatic) return;
  if (!next.reserved[kCpu].positive()) {
    faults.push_back({"NoCpuReserved", "the static policy needs a CPU reservation, and there is none",
                      "Set reservedSystemCPUs, spelt just so, or cpu in kubeReserved."});
  }
  const auto refuse_if = [&](bool clash, const char* option, const char* other) {
    if (clash)
      faults.push_back({"OptionsConflict", fmt::format("{} cannot be used with {}", option, other),
                        fmt::format("Take {} out of cpuManagerPolicyOptions.", option)});
  };
  refuse_if(policy.across_cores && policy.full_pcpus_only, "distribute-cpus-across-cores", "full-pcpus-only");
  refuse_if(policy.across_cores && policy.across_numa, "distribute-cpus-across-cores", "distribute-cpus-across-numa");
  refuse_if(policy.align_by_l3 && policy.across_cores, "prefer-align-cpus-by-uncorecache",
            "distribute-cpus-across-cores");
  refuse_if(policy.align_by_l3 && policy.across_numa, "prefer-align-cpus-by-uncorecache",
            "distribute-cpus-across-numa");
  refuse_if(policy.align_by_socket && policy.topology == TopologyPolicy::kSingleNumaNode, "align-by-socket",
            "single-numa-node");
  refuse_if(policy.align_by_socket && machine != nullptr && machine->sockets.size() > machine->numa_nodes.size(),
            "align-by-socket", "more sockets than NUMA nodes");
}

void check_option_names(const v1::KubeletConfiguration& config, const AdmissionPolicy& policy,
                        std::vector<StartFault>& faults) {
  const auto check = [&](const char* key, const StringMap& options, std::string_view known) {
    for (const auto& [name, value] : sorted(options)) {
      if (std::ranges::count(split_whitespace(known), name) > 0) continue;
      faults.push_back({"UnknownOption", fmt::format("{} has {}, which is no such option", key, in_quotes(name)),
                        fmt::format("Take it out, or spell it as one of {}.", replace_all(known, " ", ", "))});
    }
  };
  if (policy.cpu == CpuPolicy::kStatic)
    check("cpuManagerPolicyOptions", config.cpu_manager_policy_options(), kCpuManagerOptions);
  if (policy.topology != TopologyPolicy::kNone)
    check("topologyManagerPolicyOptions", config.topology_manager_policy_options(), kTopologyManagerOptions);
}

std::vector<std::string> invalid_settings(const v1::KubeletConfiguration& config) {
  constexpr std::string_view kEnforceable =
      "pods none system-reserved kube-reserved system-reserved-compressible kube-reserved-compressible";
  std::vector<std::string> invalid;
  if (config.cpu_manager_policy() == "none" && !config.cpu_manager_policy_options().empty())
    invalid.emplace_back("cpuManagerPolicy is none, which takes no cpuManagerPolicyOptions");
  if (!config.reserved_system_cpus().empty() &&
      (!config.system_reserved_cgroup().empty() || !config.kube_reserved_cgroup().empty()))
    invalid.emplace_back("reservedSystemCPUs cannot go with systemReservedCgroup or kubeReservedCgroup");
  for (const std::string& each : config.enforce_node_allocatable()) {
    const auto refuse = [&](const char* why) {
      invalid.push_back(fmt::format("enforceNodeAllocatable has {}, {}", in_quotes(each), why));
    };
    if (std::ranges::count(split_whitespace(kEnforceable), each) == 0) refuse("which is no such level");
    if (each == "none" && config.enforce_node_allocatable_size() > 1) refuse("which must stand alone");
    if (each.starts_with("system-reserved") && config.system_reserved_cgroup().empty())
      refuse("which needs systemReservedCgroup");
    if (each.starts_with("kube-reserved") && config.kube_reserved_cgroup().empty())
      refuse("which needs kubeReservedCgroup");
    if (each != "none" && config.has_cgroups_per_qos() && !config.cgroups_per_qos())
      refuse("which needs cgroupsPerQOS");
    if (std::ranges::count(config.enforce_node_allocatable(), each) > 1) refuse("which comes twice");
    if (std::ranges::count(config.enforce_node_allocatable(), each + "-compressible") > 0)
      refuse("which cannot go with its compressible form");
  }
  // The Topology Manager reads its options only under a policy.
  for (const auto& [name, value] :
       sorted(config.topology_manager_policy() == "none" ? StringMap() : config.topology_manager_policy_options())) {
    if (name == "max-allowable-numa-nodes" && parse_int(value) < 8)
      invalid.emplace_back(name + " must be a number of at least 8");
    if (name == "prefer-closest-numa-nodes" && !parse_bool(value))
      invalid.emplace_back(name + " must be true or false");
  }
  const int high = config.has_image_gc_high_threshold_percent() ? config.image_gc_high_threshold_percent() : 85;
  const int low = config.has_image_gc_low_threshold_percent() ? config.image_gc_low_threshold_percent() : 80;
  if (low < 0 || low >= high || high > 100) {
    invalid.push_back(fmt::format(
        "imageGCLowThresholdPercent is {} and imageGCHighThresholdPercent {}: they must rise, within 0 to 100", low,
        high));
  }
  return invalid;
}

// What seems invalid in the running kubelet too rests on something that was not read.
void check_settings(const NodeState& node, const v1::KubeletConfiguration& config, std::vector<StartFault>& faults) {
  const std::vector<std::string> running = invalid_settings(node.readings().kubelet().config());
  for (const std::string& each : invalid_settings(config)) {
    if (std::ranges::count(running, each) == 0) faults.push_back({"InvalidConfiguration", each, "Correct the file."});
  }
}

// Null for an option that needs none.
const char* gate_of_option(std::string_view option, int minor) {
  const auto* known = std::ranges::find(kOptionStages, option, &OptionStages::name);
  if (known == kOptionStages.end() || minor >= known->stable) return nullptr;
  return minor >= known->beta ? "CPUManagerPolicyBetaOptions" : "CPUManagerPolicyAlphaOptions";
}

bool is_gate_on(const v1::KubeletConfiguration& config, const std::string& gate) {
  const bool beta = contains(gate, "Beta");
  for (const std::string& name : {gate, std::string(beta ? "AllBeta" : "AllAlpha")}) {
    if (config.feature_gates().contains(name)) return config.feature_gates().at(name);
  }
  return beta;
}

// An option that the running kubelet has is available, whatever its gates seem to be.
void check_option_gates(const NodeState& node, const v1::KubeletConfiguration& config,
                        std::vector<StartFault>& faults) {
  const v1::KubeletConfiguration& running = node.readings().kubelet().config();
  if (config.cpu_manager_policy() != "static") return;
  for (const auto& [option, value] : sorted(config.cpu_manager_policy_options())) {
    const char* gate = gate_of_option(option, node.minor);
    if (gate == nullptr || is_gate_on(config, gate) ||
        (has_key(running.cpu_manager_policy_options(), option) && !is_gate_on(running, gate)))
      continue;
    faults.push_back({"OptionNotAvailable",
                      fmt::format("{} is {} option in Kubernetes 1.{}", option,
                                  contains(gate, "Beta") ? "a beta" : "an alpha", node.minor),
                      fmt::format("Turn the feature gate {} on, or take the option out.", gate)});
  }
}

void check_numa_count(const Machine& machine, const v1::KubeletConfiguration& config, std::vector<StartFault>& faults) {
  const std::int64_t most =
      parse_int(lookup(config.topology_manager_policy_options(), "max-allowable-numa-nodes")).value_or(8);
  if (std::ssize(machine.nodes) <= most) return;
  faults.push_back(
      {"TooManyNumaNodes",
       fmt::format("the Topology Manager takes {} NUMA nodes, and there are {}", most, machine.nodes.size()),
       fmt::format("Set max-allowable-numa-nodes to {} in topologyManagerPolicyOptions.", machine.nodes.size())});
}

void check_reserved_memory(const NodeState& node, const v1::KubeletConfiguration& config, const KubeletPolicy& next,
                           std::vector<StartFault>& faults) {
  const auto refuse = [&](std::string text, std::string fix) {
    faults.push_back({"ReservedMemoryMismatch", "reservedMemory " + std::move(text), std::move(fix)});
  };
  std::set<std::pair<int, std::string>> seen;
  for (const auto& each : config.reserved_memory()) {
    for (const auto& [type, text] : sorted(each.limits())) {
      if (Quantity::parse(text) > Quantity() && (type == kMemory || is_hugepages(type)) &&
          seen.emplace(each.numa_node(), type).second)
        continue;
      return refuse(
          fmt::format("has {} on NUMA {} as zero, twice, or as no type of memory", in_quotes(type), each.numa_node()),
          "Take that limit out.");
    }
  }
  if (next.admission.memory != MemoryPolicy::kStatic) return;
  ResourceList given;
  for (const auto& [id, amounts] : next.reserved_memory) {
    const auto* machine = node.machine.get();
    if (machine != nullptr && !(*machine)->mask_of(std::array{id}))
      return refuse(fmt::format("names NUMA {}, which this machine lacks", id),
                    "Move that amount to another NUMA node.");
    given.add(amounts);
  }
  const ResourceList capacity = node_capacity(node);
  // Without the capacity, a threshold that is a percentage is unknown.
  if (!capacity.has(kMemory) && lookup(config.eviction_hard(), "memory.available").ends_with('%')) return;
  const ResourceList wanted = withheld(capacity, next);
  given.set(kMemory, given[kMemory]);
  for (const auto& [type, amount] : given) {
    if (amount == wanted[type] && amount.positive()) continue;
    refuse(fmt::format("has {} of {}, where kubeReserved, systemReserved and the hard threshold make {}", amount.str(),
                       type, wanted[type].str()),
           wanted[type].positive()
               ? fmt::format("Make reservedMemory add up to exactly {} of {}.", wanted[type].str(), type)
           : type == kMemory ? "Reserve some memory, in kubeReserved and in reservedMemory alike."
                             : fmt::format("Take {} out of reservedMemory.", type));
  }
}

}  // namespace

void check_configuration(const NodeState& node, const v1::KubeletConfiguration& config, const KubeletPolicy& next,
                         std::vector<StartFault>& faults) {
  const Machine* machine = node.machine.get() != nullptr ? node.machine.value().get() : nullptr;
  check_settings(node, config, faults);
  check_cpu_settings(machine, next, faults);
  if (node.minor <= since::kNewestKnown) check_option_names(config, next.admission, faults);
  check_option_gates(node, config, faults);
  if (machine != nullptr && next.admission.topology != TopologyPolicy::kNone)
    check_numa_count(*machine, config, faults);
  check_reserved_memory(node, config, next, faults);
  const ResourceList capacity = node_capacity(node);
  for (const auto& [resource, kept] : withheld(capacity, next)) {
    if (!capacity.has(resource) || kept <= capacity[resource] ||
        (resource == kEphemeralStorage && !next.isolates_storage))
      continue;
    faults.push_back(
        {"ReservationExceedsCapacity",
         fmt::format("it reserves {} of {}, and the node has {}", kept.str(), resource, capacity[resource].str()),
         fmt::format("Lower {} in kubeReserved, systemReserved or evictionHard, which count together.", resource)});
  }
}

}  // namespace headroom

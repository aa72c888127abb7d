// A KubeletConfiguration, parsed once.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/instant.h"
#include "headroom/v1/snapshot.pb.h"
#include "model/cpu_set.h"
#include "model/resources.h"
#include "model/threshold.h"

namespace headroom {

enum class CpuPolicy { kNone, kStatic };
enum class MemoryPolicy { kNone, kStatic };
enum class TopologyPolicy { kNone, kBestEffort, kRestricted, kSingleNumaNode };
enum class TopologyScope { kContainer, kPod };
inline constexpr Spellings<CpuPolicy, 2> kCpuPolicyNames{{"none", "static"}};
inline constexpr Spellings<MemoryPolicy, 2> kMemoryPolicyNames{{"None", "Static"}};
inline constexpr Spellings<TopologyPolicy, 4> kTopologyPolicyNames{
    {"none", "best-effort", "restricted", "single-numa-node"}};
inline constexpr Spellings<TopologyScope, 2> kTopologyScopeNames{{"container", "pod"}};

inline constexpr std::string_view kCpuManagerOptions =
    "full-pcpus-only strict-cpu-reservation distribute-cpus-across-numa distribute-cpus-across-cores "
    "prefer-align-cpus-by-uncorecache align-by-socket";
inline constexpr std::string_view kTopologyManagerOptions = "prefer-closest-numa-nodes max-allowable-numa-nodes";

// The settings of the kubelet's resource managers.
struct AdmissionPolicy {
  // Policy options and feature gates go by the kubelet's names for them.
  void switch_on(const std::string& option);
  std::vector<std::string> options() const;
  // The Topology Manager refuses a pod that it cannot align.
  bool topology_rejects() const { return topology >= TopologyPolicy::kRestricted; }

  CpuPolicy cpu = CpuPolicy::kNone;
  MemoryPolicy memory = MemoryPolicy::kNone;
  TopologyPolicy topology = TopologyPolicy::kNone;
  TopologyScope scope = TopologyScope::kContainer;
  bool full_pcpus_only = false;
  bool reserved_outside_pool = false;  // strict-cpu-reservation, or OpenShift's workload partitioning
  bool across_numa = false;
  bool across_cores = false;
  bool align_by_l3 = false;
  bool align_by_socket = false;
  bool prefer_closest_numa = false;
  bool pod_level_managers = false;
  bool pod_level_resources_off = false;
  std::vector<std::string> unknown_options;
};

struct EvictionRule {
  std::optional<Threshold> hard;
  std::optional<Threshold> soft;
  std::optional<Threshold> minimum_reclaim;
  Seconds grace{};
};

struct KubeletPolicy {
  // Refuses the values that the kubelet cannot parse. `config` may be one layer, without the defaults.
  static Result<KubeletPolicy> parse(const v1::KubeletConfiguration& config, bool partitioned = false);

  const EvictionRule& rule(Signal signal) const { return eviction[static_cast<std::size_t>(signal)]; }

  AdmissionPolicy admission;
  bool partitioned = false;
  CpuSet reserved_cpus;                         // empty where only an amount is reserved
  ResourceList reserved;                        // kubeReserved and systemReserved
  ResourceList kube_reserved;                   // the first of these
  std::map<int, ResourceList> reserved_memory;  // by NUMA node
  std::array<EvictionRule, kSignalNames.words.size()> eviction;
  bool enforces_pods = false;
  bool isolates_storage = true;
  Seconds reconcile_period = 10s;
  Seconds image_minimum_age = 2min;
  Quantity log_file_size = Quantity::from_value(10 << 20, true);  // negative for no rotation
  int log_files = 5;
  bool sees_hugepages = true;  // from 1.37, it takes them off the memory that is available
  int max_pods = 0;
  int pods_per_core = 0;
};

}  // namespace headroom

#include "analysis/admission/cpu_policy.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "model/resources.h"

namespace headroom {

CpuPolicy::CpuPolicy(const v1::KubeletConfiguration& config, bool workload_partitioning)
    : is_static(config.cpu_manager_policy() == "static"), pod_scope(config.topology_manager_scope() == "pod") {
  using Option = std::pair<std::string_view, bool*>;
  const std::array<Option, 7> options{{{"full-pcpus-only", &full_pcpus_only},
                                       {"strict-cpu-reservation", &reserved_outside_pool},
                                       {"distribute-cpus-across-numa", &across_numa},
                                       {"distribute-cpus-across-cores", &across_cores},
                                       {"prefer-align-cpus-by-uncorecache", &align_by_l3},
                                       {"align-by-socket", &align_by_socket},
                                       {"prefer-closest-numa-nodes", &prefer_closest_numa}}};
  if (!config.topology_manager_policy().empty()) topology_policy = config.topology_manager_policy();
  if (!is_static) return;
  for (const StringMap* given : {&config.cpu_manager_policy_options(), &config.topology_manager_policy_options()}) {
    for (const auto& [name, value] : sorted(*given)) {
      const bool on = parse_bool(value).value_or(true);
      if (const auto* known = std::ranges::find(options, name, &Option::first); known != options.end()) {
        *known->second = on;
      } else if (on && name != "max-allowable-numa-nodes") {  // that one only lets the kubelet start
        unknown_options.push_back(name);
      }
    }
  }
  reserved_outside_pool = reserved_outside_pool || workload_partitioning;
}

}  // namespace headroom

#include "analysis/findings/rule.h"

namespace headroom {

Findings stranded_siblings(const Assessment& facts) {
  const CpuPool* pool = facts.node.pool.get();
  if (pool == nullptr) return {.gap = *facts.node.pool.gap()};
  if (facts.cpu.stranded.empty()) return {};
  const std::string cores = pool->reserved_cores.str();
  return {{{
      .message = fmt::format("full-pcpus-only does not count the free CPUs {}, because their siblings are reserved.",
                             facts.cpu.stranded.str()),
      .evidence = {fmt::format("the reserved CPUs {} lie on the cores of CPUs {}", pool->reserved.str(), cores)},
      .fix = fmt::format("Reserve whole cores, such as reservedSystemCPUs: \"{}\", or fewer of them. Drain the node "
                         "and remove cpu_manager_state before the kubelet restarts.",
                         cores),
  }}};
}

}  // namespace headroom

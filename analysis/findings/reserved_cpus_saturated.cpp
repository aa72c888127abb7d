#include "analysis/findings/rule.h"

namespace headroom {

Findings reserved_cpus_saturated(const Assessment& facts) {
  const CpuUse& use = facts.cpu_use;
  if (!use.on_reserved) return {};
  const CpuSet& reserved = facts.node.reserved.value();
  const double full = 0.9 * reserved.size();
  // Where the reserved CPUs are in the shared pool, ordinary pods may be what fills them.
  const bool by_host = facts.node.policy.value().admission.reserved_outside_pool || use.host >= full;
  if (*use.on_reserved < full || !by_host) return {};
  Finding finding{
      .message = fmt::format("The reserved CPUs ({}) are full, so the kubelet and the runtime wait for their turn.",
                             reserved.str()),
      .evidence = {fmt::format("they are {:.0f}% busy", std::min(100 * *use.on_reserved / reserved.size(), 100.0))},
      .fix = "Find what runs there, with systemd-cgtop -c. If it must, reserve another core."};
  if (use.host) finding.evidence.push_back(fmt::format("the host uses {:.2f} CPUs outside the pods", *use.host));
  return {{finding}};
}

}  // namespace headroom

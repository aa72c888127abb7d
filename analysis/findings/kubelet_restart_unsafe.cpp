#include "analysis/findings/rule.h"
#include "analysis/restart/faults.h"

namespace headroom {

Findings kubelet_restart_unsafe(const Assessment& facts) {
  const std::vector<StartFault> faults = start_faults(facts.node);
  if (faults.empty()) return {};
  Finding finding{.cause = faults.front().cause, .fix = faults.front().fix};
  for (const StartFault& fault : faults) finding.evidence.push_back(fault.text);
  finding.message = fmt::format("The kubelet would refuse to start again: {}.", join(finding.evidence, "; "));
  return {{finding}};
}

}  // namespace headroom

#include "analysis/findings/rule.h"

namespace headroom {

Findings oom_killed(const Assessment& facts) {
  Findings result;
  // A pod's latest cause is the one that is told.
  for (auto kill = facts.oom_kills.rbegin(); kill != facts.oom_kills.rend(); ++kill) {
    if (facts.node.now() - to_instant(kill->last()) > kOomKillRepeatsWithin) break;
    auto finding = std::ranges::find(result.found, kill->pod(), &Finding::pod);
    const bool first = finding == result.found.end();
    if (first) {
      finding = result.found.insert(
          finding,
          {.pod = kill->pod(),
           .cause = kill->cause(),
           .message = fmt::format("The kernel killed a process of {} {}",
                                  kill->has_pod() ? "this pod" : "a pod that has gone", describe_oom_kill(*kill)),
           .fix = fix_for_oom_kill(*kill)});
    }
    const bool mild = first && kill->count() == 1 && is_own_limit(*kill);
    finding->own_severity = mild ? v1::Finding::INFO : v1::Finding::WARNING;
    finding->evidence.push_back(fmt::format("{}: {}, the last seen at {}",
                                            kill->has_cause() ? kill->cause() : "no cause",
                                            count_of(kill->count(), "kill"), format_instant(to_instant(kill->last()))));
  }
  return result;
}

}  // namespace headroom

// A kill in words, for its finding, the list of incidents and `explain`.
#include <fmt/core.h>

#include "analysis/memory/oom_kills.h"

namespace headroom {

std::string describe_oom_kill(const v1::OomKill& kill) {
  constexpr Spellings<OomCause, 5> kWhy{{"at a container's own memory limit", "at the pod's own memory limit",
                                         "at its own memory limit", "because all pods together met their limit",
                                         "because the node ran out of memory"}};
  const auto cause = kOomCauseNames.parse(kill.cause());
  std::string text = (kill.count() > 1 ? fmt::format("{} times ", kill.count()) : "") +
                     (cause ? kWhy[*cause] : "at a limit that is not its own") + ".";
  if (is_own_limit(kill)) return text;
  if (kill.has_culprit() && kill.culprit() == kill.pod()) return text + " It took the memory itself.";
  if (!kill.has_culprit() && !kill.outside_pods()) return text + " Who took the memory was not seen.";
  return fmt::format("{} {} took the memory, and this pod was only hit.", text,
                     kill.has_culprit() ? kill.culprit() : "Something outside the pods");
}

std::string fix_for_oom_kill(const v1::OomKill& kill) {
  if (is_own_limit(kill)) return "Raise its memory limit, or stop what is growing in it.";
  const auto cause = kOomCauseNames.parse(kill.cause());
  const std::string others = kill.has_culprit()
                                 ? fmt::format("Move {}, or hold it to what the node has.", kill.culprit())
                             : kill.outside_pods() ? "Find the host's process that grew, with systemd-cgtop -m."
                                                   : "Set each pod's memory request to what it uses.";
  return others + (cause == OomCause::kNodeMemory
                       ? " Have systemReserved cover what the host uses, which `headroom report` shows."
                       : " Pods whose memory limits equal their requests cannot meet the limit of all.");
}

}  // namespace headroom

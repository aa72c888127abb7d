// The kernel's kills in pods: whose limit was met, by the cgroups' counters, and who took the memory.
#pragma once

#include "analysis/forecast/history.h"
#include "analysis/pressure/signals.h"

namespace headroom {

enum class OomCause { kContainerLimit, kPodLimit, kOwnLimit, kPodsCgroup, kNodeMemory };
inline constexpr Spellings<OomCause, 5> kOomCauseNames{
    {"ContainerLimit", "PodLimit", "OwnLimit", "PodsCgroup", "NodeMemory"}};
// Kills that are nearer to one another than this are one entry.
inline constexpr Seconds kOomKillRepeatsWithin = 1h;

bool is_own_limit(const v1::OomKill& kill);

// Adds to those in the history, after `record_incidents`. Oldest first, and bounded.
std::vector<v1::OomKill> record_oom_kills(const NodeState& node, const std::vector<SignalState>& signals,
                                          HistoryTracker& tracker);

// The text follows "The kernel killed a process of this pod", as in "3 times because the node ran out of memory."
std::string describe_oom_kill(const v1::OomKill& kill);
std::string fix_for_oom_kill(const v1::OomKill& kill);

}  // namespace headroom

#include "analysis/memory/oom_kills.h"

#include "base/units.h"
#include "model/requests.h"

namespace headroom {
namespace {

using Kills = google::protobuf::RepeatedPtrField<v1::OomKill>;
using Counters = google::protobuf::Map<std::string, v1::MemoryEvents>;

// Entries of the last hour raise findings, so only older ones make way. Past the second bound, entries lose their names
// and keep their counts.
constexpr int kMostPastKills = 16;
constexpr int kMostRecentKills = 512;
constexpr Seconds kOomKillsKeptFor = 30 * 24h;

// Counters that have fallen are those of a new cgroup.
v1::MemoryEvents rise_of(const v1::MemoryEvents& now, const Counters& before, const std::string& uid) {
  const auto then = before.find(uid);
  if (then == before.end() || then->second.oom_kill() > now.oom_kill() || then->second.oom() > now.oom()) return now;
  v1::MemoryEvents rise;
  rise.set_oom(now.oom() - then->second.oom());
  rise.set_local_oom(now.local_oom() - then->second.local_oom());
  rise.set_oom_kill(now.oom_kill() - then->second.oom_kill());
  rise.set_oom_group_kill(now.oom_group_kill() - then->second.oom_group_kill());
  return rise;
}

// Where the kernel does not kill a container whole, each time that a limit was met counts once.
v1::OomKill make_kill(const NodeState& node, std::optional<OomCause> cause, const v1::MemoryEvents& rise) {
  const std::int64_t kills = rise.oom_group_kill() > 0 ? rise.oom_group_kill()
                             : rise.oom() > 0          ? std::min(rise.oom(), rise.oom_kill())
                                                       : rise.oom_kill();
  v1::OomKill kill;
  if (cause) kill.set_cause(kOomCauseNames[*cause]);
  *kill.mutable_first() = *kill.mutable_last() = to_timestamp(node.read_at(Source::kCgroups));
  kill.set_count(static_cast<int>(std::clamp<std::int64_t>(kills, 1, 1 << 20)));
  return kill;
}

// A pod that has ended is still listed.
void name_by_uid(const NodeState& node, const std::string& uid, v1::OomKill& kill) {
  for (const auto& listed : node.listed_pods()) {
    if (listed->uid == uid) kill.set_pod(listed->name);
  }
}

// A kill is counted where the victim was, and a limit where it was met. The node's own is counted nowhere.
std::vector<v1::OomKill> new_kills(const NodeState& node, const Counters& before) {
  const v1::Cgroups& cgroups = node.readings().cgroups();
  v1::MemoryEvents rest = rise_of(cgroups.memory_events(), before, "");
  std::vector<std::pair<std::string, v1::MemoryEvents>> rises;
  for (const v1::Cgroups::Pod& pod : cgroups.pods()) {
    const v1::MemoryEvents& rise =
        rises.emplace_back(pod.uid(), rise_of(pod.memory_events(), before, pod.uid())).second;
    rest.set_oom(std::max<std::int64_t>(rest.oom() - rise.oom(), 0));
    rest.set_oom_kill(std::max<std::int64_t>(rest.oom_kill() - rise.oom_kill(), 0));
    rest.set_oom_group_kill(std::max<std::int64_t>(rest.oom_group_kill() - rise.oom_group_kill(), 0));
  }
  std::optional<OomCause> shared;
  if (rest.oom() == 0) shared = OomCause::kNodeMemory;
  if (rest.local_oom() > 0) shared = OomCause::kPodsCgroup;
  std::vector<v1::OomKill> kills;
  for (const auto& [uid, rise] : rises) {
    if (rise.oom_kill() == 0) continue;
    const auto cause = rise.local_oom() > 0 ? OomCause::kPodLimit : rise.oom() > 0 ? OomCause::kContainerLimit : shared;
    name_by_uid(node, uid, kills.emplace_back(make_kill(node, cause, rise)));
  }
  // The rest were in cgroups that have gone.
  if (rest.oom_kill() > 0) kills.push_back(make_kill(node, shared.value_or(OomCause::kOwnLimit), rest));
  return kills;
}

// A pod that took most of what was left at the last sample shows in its peak, even once it is dead. A slower one was
// named by the forecast.
void name_taker(const NodeState& node, const SignalState& signal, std::optional<std::int64_t> room_before,
                const Incident& suspect, v1::OomKill& kill) {
  double all = 0;
  const v1::Cgroups::Pod* most = &v1::Cgroups::Pod::default_instance();
  for (const v1::Cgroups::Pod& pod : node.readings().cgroups().pods()) {
    all += static_cast<double>(pod.peak_rise_bytes());
    if (pod.peak_rise_bytes() > most->peak_rise_bytes()) most = &pod;
  }
  const std::int64_t rise = most->peak_rise_bytes();
  const PodState* taker = node.pod_with_uid(most->uid());
  if (taker != nullptr && room_before && rise > std::max(*room_before / 2, signal.capacity / 20) &&
      static_cast<double>(rise) > all / 2) {
    kill.set_culprit(taker->name);
  } else if (!suspect.culprit.empty()) {
    kill.set_culprit(suspect.culprit);
  } else if (suspect.outside_pods && signal.id == Signal::kMemoryBytes) {
    kill.set_outside_pods(true);
  }
}

void add_kill(v1::OomKill kill, Kills& kills) {
  const auto earlier = std::ranges::find_if(kills, [&](const v1::OomKill& each) {
    return each.pod() == kill.pod() && each.cause() == kill.cause() &&
           to_instant(kill.last()) - to_instant(each.last()) <= (kill.has_pod() ? kOomKillRepeatsWithin : 0s);
  });
  if (earlier != kills.end()) {
    *kill.mutable_first() = earlier->first();
    kill.set_count(std::min(earlier->count(), 1 << 30) + kill.count());
    // A pod that does it again reaches no new peak.
    if (earlier->has_culprit() && !kill.has_culprit() && !kill.outside_pods() &&
        to_instant(kill.last()) - to_instant(earlier->last()) <= 10min)
      kill.set_culprit(earlier->culprit());
    kills.erase(earlier);
  }
  kills.Add(std::move(kill));
}

bool ended_by_kill_before(const v1::Pod& pod, Instant seen) {
  return is_finished(pod) && std::ranges::any_of(containers_of(pod), [&](const PodContainer& each) {
           if (each.status == nullptr || each.status->state().terminated().reason() != "OOMKilled") return false;
           const auto finished = parse_instant(each.status->state().terminated().finished_at());
           return finished && *finished <= seen && seen - *finished <= 1min;
         });
}

// The kubelet removes the cgroup of a pod that will not restart. Its status then says who it was, if only one fits.
void name_by_status(const NodeState& node, v1::OomKill& kill, const Kills& kills) {
  std::vector<const ListedPod*> ended;
  for (const auto& listed : node.listed_pods()) {
    if (ended_by_kill_before(listed->object, to_instant(kill.last())) &&
        std::ranges::count(kills, listed->name, &v1::OomKill::pod) == 0)
      ended.push_back(listed.get());
  }
  if (ended.size() != 1) return;
  kill.set_pod(ended[0]->name);
  const auto pod = Pod::view(ended[0]->object);
  if (!pod || kOomCauseNames.parse(kill.cause()) != OomCause::kOwnLimit) return;
  if (!pod_memory_limit(*pod).positive()) {
    kill.set_cause(kOomCauseNames[OomCause::kContainerLimit]);
  } else if (pod->containers.size() == 1 && pod_memory_limit(*pod) == pod->containers[0].granted_limits()[kMemory]) {
    kill.set_cause(kOomCauseNames[OomCause::kPodLimit]);
  }
}

void bound_kills(Instant now, Kills& kills) {
  while (!kills.empty() &&
         now - to_instant(kills[0].last()) > (kills.size() > kMostPastKills ? kOomKillRepeatsWithin : kOomKillsKeptFor))
    kills.erase(kills.begin());
  for (int first = 0; kills.size() > kMostRecentKills && first < kills.size();) {
    const auto alike =
        std::ranges::find(kills.begin() + first + 1, kills.end(), kills[first].cause(), &v1::OomKill::cause);
    if (alike == kills.end()) {
      ++first;
      continue;
    }
    alike->clear_pod();
    *alike->mutable_first() = kills[first].first();
    alike->set_count(
        static_cast<int>(std::min<std::int64_t>(std::int64_t{alike->count()} + kills[first].count(), 1 << 30)));
    kills.DeleteSubrange(first, 1);
  }
}

}  // namespace

bool is_own_limit(const v1::OomKill& kill) {
  const auto cause = kOomCauseNames.parse(kill.cause());
  return cause && *cause < OomCause::kPodsCgroup;
}

std::vector<v1::OomKill> record_oom_kills(const NodeState& node, const std::vector<SignalState>& signals,
                                          HistoryTracker& tracker) {
  const v1::Cgroups& cgroups = node.readings().cgroups();
  Counters& counters = tracker.memory_events();
  Kills& kills = tracker.oom_kills();
  std::vector<v1::OomKill> news;
  // A limit is counted a moment before its kill, so the counters are noted only once the kills have moved.
  if (cgroups.has_memory_events() &&
      (!counters.contains("") || counters[""].oom_kill() != cgroups.memory_events().oom_kill())) {
    if (counters.contains("")) news = new_kills(node, counters);
    counters.clear();
    counters[""] = cgroups.memory_events();
    for (const v1::Cgroups::Pod& pod : cgroups.pods()) {
      if (pod.has_memory_events()) counters[pod.uid()] = pod.memory_events();
    }
  }
  for (const SignalState& signal : signals) {
    if (pressure_of(signal.id) != Pressure::kMemoryUse) continue;
    const auto room = tracker.previous({Topic::kRoom, signal.name()}, node.now(),
                                       signal.kernel_available.value_or(signal.available + signal.reclaimable));
    const OomCause cause = signal.id == Signal::kMemoryBytes ? OomCause::kNodeMemory : OomCause::kPodsCgroup;
    for (v1::OomKill& kill : news) {
      if (kill.cause() == kOomCauseNames[cause])
        name_taker(node, signal, room, tracker.suspect(Pressure::kMemoryUse), kill);
    }
  }
  for (v1::OomKill& kill : news) add_kill(std::move(kill), kills);
  for (v1::OomKill& kill : kills) {
    if (!kill.has_pod() && node.now() - to_instant(kill.last()) <= 2min) name_by_status(node, kill, kills);
  }
  bound_kills(node.now(), kills);
  return {kills.begin(), kills.end()};
}

}  // namespace headroom

#include "cgroup/intruders.h"

#include <cmath>

#include "cgroup/intruder_names.h"

namespace headroom {
namespace {

// In CPUs. Busy time is sampled at ticks and a cgroup's is exact, so they always differ a little.
constexpr double kNoteworthyLoad = 0.15;

std::optional<ForeignLoad> counters_of(const std::string& uid, const PinnedPod& pod, const v1::Snapshot& snapshot) {
  const v1::Host& host = snapshot.host();
  const auto cgroup = std::ranges::find(snapshot.cgroups().pods(), uid, &v1::Cgroups::Pod::uid);
  if (cgroup == snapshot.cgroups().pods().end()) return std::nullopt;
  ForeignLoad counters;
  for (const int cpu : pod.cpus.ids()) {
    if (cpu >= host.interrupt_seconds_size()) return std::nullopt;
    counters.busy += host.busy_seconds(cpu);
    counters.interrupts += host.interrupt_seconds(cpu);
  }
  counters.threads = counters.busy - counters.interrupts;
  for (const std::string& id : pod.containers) {
    const auto child = std::ranges::find(cgroup->children(), id, &v1::Cgroups::Child::id);
    if (child == cgroup->children().end() || !child->use().has_cpu_seconds()) return std::nullopt;
    counters.threads -= child->use().cpu_seconds();
  }
  return counters;
}

}  // namespace

std::map<std::string, PinnedPod> pinned_pods(const PodList& pods, const v1::CpuCheckpoint& checkpoint) {
  std::map<std::string, PinnedPod> pinned;
  for (const v1::CpuCheckpoint::Entry& entry : checkpoint.entries()) {
    const auto pod = std::ranges::find(pods, entry.pod_uid(), &ListedPod::uid);
    const auto cpus = CpuSet::parse(entry.cpus());
    if (pod == pods.end() || !(*pod)->parsed || !cpus) continue;
    for (const Container& container : (*pod)->parsed->containers) {
      if (container.name() != entry.container() || !container.running()) continue;
      pinned[entry.pod_uid()].cpus |= *cpus;
      pinned[entry.pod_uid()].containers.emplace_back(container.id());
    }
  }
  return pinned;
}

bool IntruderWatch::Victim::is_disturbed() const { return std::max(load.threads, load.interrupts) >= kNoteworthyLoad; }

// A pod's own interrupts and helper threads keep its CPUs busy for good, and must not cost a search at every sample.
bool IntruderWatch::Victim::needs_search(Uptime now) const {
  if (!is_disturbed()) return false;
  const bool changed = std::abs(load.threads + load.interrupts - load_at_search) >= kNoteworthyLoad;
  return !searched_at || now - *searched_at >= (changed ? Seconds(30s) : 5min);
}

void IntruderWatch::measure(const PodList& pods, Uptime now, const v1::Snapshot& snapshot) {
  std::map<std::string, Victim> next;
  for (auto& [uid, pod] : pinned_pods(pods, snapshot.checkpoint())) {
    const auto counters = counters_of(uid, pod, snapshot);
    if (!counters) continue;
    const auto known = victims_.find(uid);
    if (known == victims_.end() || known->second.pod != pod) {
      next[uid] = {std::move(pod), *counters, now};
      continue;
    }
    Victim& victim = next[uid] = std::move(known->second);
    const double seconds = Seconds(now - victim.counted_at).count();
    if (seconds < 10) continue;
    const auto rate = [&](double ForeignLoad::*part) {
      return std::max((*counters).*part - victim.counters.*part, 0.0) / seconds;
    };
    victim.load = {rate(&ForeignLoad::threads), rate(&ForeignLoad::interrupts), rate(&ForeignLoad::busy)};
    victim.counters = *counters;
    victim.counted_at = now;
    if (victim.is_disturbed()) continue;
    victim.found.clear();
    victim.load_at_search = 0;
  }
  victims_ = std::move(next);
}

void IntruderWatch::search(Uptime now, const v1::Snapshot& snapshot) {
  if (std::ranges::none_of(victims_, [&](const auto& each) { return each.second.needs_search(now); }))
    return first_reading_.reset();
  if (first_reading_ && now - first_reading_->first < 5s) return;
  CpuSet cpus;
  for (const auto& [uid, victim] : victims_) cpus |= victim.pod.cpus;
  CpuActivity activity = read_cpu_activity(root_.plain("/proc"), cpus);
  if (!first_reading_) {
    first_reading_.emplace(now, std::move(activity));
    return;
  }
  const ActivityChange change{root_, snapshot.device_checkpoint(), first_reading_->second, activity,
                              now - first_reading_->first};
  for (auto& [uid, victim] : victims_) {
    if (!victim.is_disturbed()) continue;
    victim.found = name_intruders(uid, victim.pod, victim.load, change);
    victim.searched_at = now;
    victim.load_at_search = victim.load.threads + victim.load.interrupts;
  }
  first_reading_.reset();
}

void IntruderWatch::read(const PodList& pods, Uptime now, v1::Snapshot& snapshot) {
  measure(pods, now, snapshot);
  search(now, snapshot);
  for (const auto& [uid, victim] : victims_) {
    // A thread that moves between CPUs was seen with all its time, and the load may have fallen since the search.
    std::int64_t seen = 0;
    for (const v1::Host::Intruder& each : victim.found) seen += each.millis();
    const double share = 1000 * (victim.load.threads + victim.load.interrupts) / static_cast<double>(seen + 1);
    for (const v1::Host::Intruder& each : victim.found) {
      v1::Host::Intruder& intruder = *snapshot.mutable_host()->add_intruders() = each;
      intruder.set_millis(std::llround(static_cast<double>(each.millis()) * std::min(share, 1.0)));
      intruder.set_contended(victim.load.busy >= 0.9 * victim.pod.cpus.size());
    }
  }
}

}  // namespace headroom

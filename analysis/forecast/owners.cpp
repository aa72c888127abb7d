#include "analysis/forecast/owners.h"

#include <unordered_map>

#include "analysis/forecast/trend_series.h"
#include "base/text.h"
#include "model/workload.h"

namespace headroom {
namespace {

using Holding = v1::History::Holding;
using Past = v1::History::Past;

constexpr std::size_t kMostPasts = 512;
constexpr Seconds kPastsKeptFor = 30 * 24h;
constexpr std::size_t kMostCourseSamples = 48;
constexpr double kCourseHorizons = 4;

bool is_memory(std::string_view resource) { return resource.starts_with("memory"); }

bool was_oom_killed(const v1::Pod& pod) {
  return std::ranges::any_of(containers_of(pod), [](const PodContainer& each) {
    return each.status != nullptr && each.status->state().terminated().reason() == "OOMKilled";
  });
}

// Two runs differ a little. The allowance for that never takes much of what the last run left.
std::int64_t most_excused(const Past& past, const Held& held) {
  return past.returned() + std::min(past.returned() / 10, (held.amount + held.room - past.returned()) / 4);
}

}  // namespace

void allow_for_unwritten(std::int64_t unwritten, Trend& trend) {
  if (trend.latest > 0s && trend.consumption_per_second > 0)
    *trend.latest += Seconds(static_cast<double>(unwritten) / *trend.consumption_per_second);
}

Trend Course::forecast(double room, TrendQuery query) const {
  std::vector<Sample> alone = samples;
  for (Sample& each : alone) each.available = (each.available - samples.back().available) + room;
  query.threshold = 0;
  return forecast_trend(alone, query);
}

Owners::Owners(const NodeState& node, HistoryTracker& tracker) : node_(node), tracker_(tracker) {
  auto& holdings = tracker.holdings();
  if (!holdings.empty() && node.requested.get() != nullptr) {
    std::unordered_map<std::string_view, const v1::Pod*> listed;
    for (const auto& pod : node.listed_pods()) listed[pod->uid] = &pod->object;
    for (auto entry = holdings.begin(); entry != holdings.end();) {
      const auto found = listed.find(entry->second.pod_uid());
      const v1::Pod* pod = found == listed.end() ? nullptr : found->second;
      const bool ended = pod == nullptr || is_finished(*pod);
      if (ended) note_end(entry->second, split_once(entry->first, '/').second, pod);
      entry = ended ? holdings.erase(entry) : std::next(entry);
    }
  }
  auto& pasts = tracker.pasts();
  for (auto entry = pasts.begin(); entry != pasts.end();)
    entry = node.now() - from_unix(entry->second.time()) > kPastsKeptFor ? pasts.erase(entry) : std::next(entry);
}

Past& Owners::past_of(const Holding& holding) {
  auto& pasts = tracker_.pasts();
  while (!pasts.contains(holding.past()) && pasts.size() >= kMostPasts) {
    pasts.erase(std::min_element(pasts.begin(), pasts.end(), [](const auto& left, const auto& right) {
      return std::pair(left.second.time(), left.first) < std::pair(right.second.time(), right.first);
    }));
  }
  return pasts[holding.past()];
}

void Owners::note_return(const Holding& holding) {
  if (holding.died()) return;
  Past& past = past_of(holding);
  // Smaller runs do not keep the memory of a large one alive.
  if (holding.peak() >= past.returned() - past.returned() / 5) past.set_time(unix_seconds(node_.now()));
  past.set_returned(std::max(past.returned(), holding.peak()));
}

void Owners::note_death(const Holding& holding, bool at_limit) {
  Past& past = past_of(holding);
  past.set_time(unix_seconds(node_.now()));
  past.set_returned(0);
  // The counters and the status do not say which of a pod's limits it met.
  if (at_limit && holding.peak() >= holding.limit() / 2) past.set_met_limit(holding.limit());
}

void Owners::note_end(const Holding& holding, std::string_view resource, const v1::Pod* pod) {
  if (pod != nullptr && pod->status().reason() == "Evicted") {
    const bool for_own_storage = !evicted_for(pod->status().reason(), pod->status().message());
    note_death(holding, for_own_storage && !is_memory(resource));
  } else if (pod != nullptr && was_oom_killed(*pod)) {
    note_death(holding, is_memory(resource));
  } else if (!holding.running_away() ||
             (pod != nullptr && pod->status().phase() == "Succeeded" && pod->metadata().deletion_timestamp().empty())) {
    note_return(holding);
  }
}

bool Owners::follows(const PodState& pod, const std::string& resource) const {
  return tracker_.holdings().contains(pod.uid + "/" + resource);
}

Course Owners::advance(const PodState& pod, const Held& held, std::int64_t step, std::vector<Sample>& kept) {
  const std::int64_t written = held.amount - held.unwritten;
  const Sample now{unix_seconds(held.at), static_cast<double>(held.limit - written)};
  kept = samples_of(tracker_.earlier(held.series));
  append_sample(kept, now, kMostCourseSamples);
  const double oldest = now.time_seconds - kCourseHorizons * node_.horizon().count();
  std::erase_if(kept, [&](const Sample& each) { return each.time_seconds < oldest; });
  const Sample least_held = *std::ranges::max_element(kept.rbegin(), kept.rend(), {}, &Sample::available);
  const double grown = least_held.available - now.available;

  Holding& holding = tracker_.holdings()[pod.uid + "/" + held.resource];
  if (holding.past().empty()) holding.set_past(workload_key(pod) + "/" + held.resource);
  holding.set_pod_uid(pod.uid);
  holding.set_limit(held.limit);
  holding.set_peak(std::max(holding.peak(), written));
  const auto given_back = static_cast<double>(holding.peak() - written);
  const bool leaving = !pod.metadata().deletion_timestamp().empty();
  const v1::MemoryEvents& events = pod.cgroup != nullptr && is_memory(held.resource)
                                       ? pod.cgroup->memory_events()
                                       : v1::MemoryEvents::default_instance();
  if (events.oom_kill() > 0 || (held.limit > 0 && held.room < 0)) {
    note_death(holding, events.oom() > 0 || held.room < 0);
    holding.set_died(true);
  } else if (given_back > std::max(grown, static_cast<double>(step)) && !(leaving && holding.running_away())) {
    note_return(holding);
    holding.set_peak(written);
  }
  if (!leaving) {
    holding.set_running_away(held.amount > held.room &&
                             trend::available_at(kept, now.time_seconds - trend::kLargeWriteSeconds) > now.available);
  }

  Course course{&pod, {now}};
  if (grown > static_cast<double>(step)) {
    course.samples = kept;
  } else {
    kept = {least_held};
  }
  if (const auto found = tracker_.pasts().find(holding.past()); found != tracker_.pasts().end()) {
    const Past& past = found->second;
    course.met_limit_before = held.limit > 0 && past.met_limit() >= held.limit;
    if (past.returned() > 0 && past.returned() < held.amount + held.room && written <= most_excused(past, held))
      course.expected = std::max<std::int64_t>(past.returned() - held.amount, 0);
  }
  return course;
}

Course Owners::follow(const PodState& pod, const Held& held, std::int64_t step) {
  std::vector<Sample> kept;
  Course course = advance(pod, held, step, kept);
  tracker_.remember(held.series, kept);
  return course;
}

OwnOutlook Owners::forecast_alone(const PodState& pod, const Held& held, std::int64_t step) {
  std::vector<Sample> kept;
  const Course course = advance(pod, held, step, kept);
  OwnOutlook outlook{
      .trend = course.forecast(static_cast<double>(held.room),
                               {.horizon = node_.horizon(), .was_alerting = tracker_.earlier(held.series).alerting()}),
      .excused = course.expected.has_value(),
      .met_limit_before = course.met_limit_before,
      .followed_for = Seconds(trend::span_seconds(course.samples))};
  Trend& trend = outlook.trend;
  if (outlook.excused) trend = {.room = trend.room, .consumption_per_second = trend.consumption_per_second};
  // A pod that has stopped short of its limit is in no danger, however close it came.
  trend.alert = trend.alert && trend.time_left && *trend.time_left <= trend::kClearHorizons * node_.horizon();
  trend.steady = false;
  allow_for_unwritten(held.unwritten, trend);
  tracker_.remember(held.series, kept, trend);
  return outlook;
}

}  // namespace headroom

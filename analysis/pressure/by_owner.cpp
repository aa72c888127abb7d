#include "analysis/pressure/by_owner.h"

#include <fmt/core.h>

#include "analysis/forecast/trend_series.h"
#include "analysis/storage/usage.h"
#include "base/units.h"
#include "model/requests.h"

namespace headroom {
namespace {

// An excuse holds only while what its owners are expected to take leaves a margin.
constexpr double kMostExcusedShareOfRoom = 0.9;

std::int64_t least_room(const std::vector<SignalState>& signals, const std::string& resource) {
  std::int64_t room = std::numeric_limits<std::int64_t>::max();
  for (const SignalState& each : signals) {
    if (resource_of(each) == resource)
      room = std::min({room, each.room() + each.reclaimable - each.hidden, each.kernel_available.value_or(room)});
  }
  return room;
}

std::vector<Course> growers_of(const NodeState& node, const SignalState& signal, std::int64_t room, Owners& owners) {
  const bool is_disk = signal.filesystem != nullptr;
  const std::string resource = resource_of(signal);
  const Instant at = node.read_at(is_disk ? Source::kUsage : Source::kCgroups);
  std::vector<Course> growers;
  for (const PodState& pod : node.pods) {
    if (is_disk ? pod.usage == nullptr || pod.usage->incomplete() : pod.cgroup == nullptr) continue;
    Held held{.at = at, .amount = held_by(pod, signal), .room = room};
    if (held.amount < std::max(least_culprit(signal.id), room / 50) && !owners.follows(pod, resource)) continue;
    held.resource = resource;
    held.series = {Topic::kHeld, pod.uid + "/" + resource};
    if (is_disk && !counts_inodes(signal.id))
      held.unwritten = sum_usage(pod, kActualKinds, {signal.filesystem->device()}).unwritten;
    Course course = owners.follow(pod, held, noteworthy_growth(held));
    if (!course.grows()) continue;
    // The kernel holds a pod to its memory limit, whatever its past.
    if (const Quantity limit = resource == "memory" ? pod_memory_limit(pod) : Quantity();
        !course.expected && limit.positive() && limit.value() - held.amount < room)
      course.expected = std::max<std::int64_t>(limit.value() - held.amount, 0);
    growers.push_back(std::move(course));
  }
  return growers;
}

double taken_since(const std::vector<const Course*>& courses, double time_seconds) {
  double taken = 0;
  for (const Course* each : courses)
    taken += trend::available_at(each->samples, time_seconds) - each->samples.back().available;
  return taken;
}

// A pod's files can grow while the node loses nothing, as when they are links, or something else makes way for them.
bool node_keeps_pace(std::span<const Sample> history, const Trend& own) {
  return trend::median(trend::part_rates(history, trend::kShortestWindowSeconds)) >=
         own.consumption_per_second.value_or(0) / 2;
}

}  // namespace

std::string resource_of(const SignalState& signal) {
  if (signal.filesystem == nullptr) return signal.id == Signal::kPids ? "pids" : "memory";
  return fmt::format("{}/{}", counts_inodes(signal.id) ? "inodes" : "bytes", signal.filesystem->device());
}

// Threads use up PIDs, though the kubelet ranks by processes. Page cache is given back when it is needed.
std::int64_t held_by(const PodState& pod, const SignalState& signal) {
  if (signal.filesystem != nullptr) {
    const UsageSum sum = sum_usage(pod, kActualKinds, {signal.filesystem->device()});
    return counts_inodes(signal.id) ? sum.inodes : sum.bytes;
  }
  if (pod.cgroup == nullptr) return 0;
  return signal.id == Signal::kPids              ? pod.cgroup->tasks()
         : pod.cgroup->has_unreclaimable_bytes() ? pod.cgroup->unreclaimable_bytes()
                                                 : pod.cgroup->working_set_bytes();
}

std::int64_t least_culprit(Signal signal) {
  return signal == Signal::kPids ? 50 : counts_inodes(signal) ? 1000 : 64 * kMiB;
}

Growers follow_growers(const NodeState& node, const std::vector<SignalState>& signals, Owners& owners) {
  Growers growers;
  for (const SignalState& signal : signals) {
    const auto [entry, first] = growers.try_emplace(resource_of(signal));
    if (first) entry->second = growers_of(node, signal, least_room(signals, entry->first), owners);
  }
  return growers;
}

SharedOutlook forecast_by_owner(std::span<const Sample> history, std::span<const Course> growers,
                                const TrendQuery& query) {
  const double room = history.back().available - query.threshold;
  double expected = 0;
  for (const Course& each : growers) expected += static_cast<double>(each.expected.value_or(0));
  const auto is_excused = [&](const Course& each) {
    return each.expected && expected < kMostExcusedShareOfRoom * room;
  };

  SharedOutlook outlook;
  std::vector<const Course*> excused;
  std::vector<const Course*> others;
  for (const Course& each : growers) {
    (is_excused(each) ? excused : others).push_back(&each);
    if (is_excused(each)) outlook.excused.push_back(each.pod->name);
  }
  // The rest is the history as it would have been, had the excused pods always held what they hold now.
  std::vector<Sample> rest(history.begin(), history.end());
  for (Sample& sample : std::span(rest).first(rest.size() - 1))
    sample.available -= taken_since(excused, sample.time_seconds);
  Trend& trend = outlook.trend = forecast_trend(rest, query);
  if (room <= 0) return outlook;

  // The others are also judged apart from the node, together and each alone, so that nobody else's lows or releases can
  // hide them.
  Course together;
  if (others.size() > 1) {
    together.samples.reserve(history.size());
    for (const Sample& sample : history)
      together.samples.push_back({sample.time_seconds, taken_since(others, sample.time_seconds)});
    others.push_back(&together);
  }
  for (const Course* each : others) {
    const Trend own = each->forecast(room, query);
    if (!own.alert || !own.time_left || !(query.was_alerting || node_keeps_pace(history, own))) continue;
    const bool steady = trend.steady || own.steady;
    if (!trend.alert || !trend.time_left || *own.time_left < *trend.time_left) trend = own;
    trend.steady = steady;
  }
  return outlook;
}

}  // namespace headroom

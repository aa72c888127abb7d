#include "analysis/pressure/signal_forecast.h"

#include <algorithm>

#include "analysis/pressure/by_owner.h"
#include "analysis/pressure/ranking.h"

namespace headroom {
namespace {

struct Forecaster {
  Seconds soft_met_for(const SignalState& signal) const {
    const Instant at = node.read_at(signal.source());
    return signal.soft && signal.available < *signal.soft
               ? at - tracker.since({Topic::kSoftThresholdMet, signal.name()}, at)
               : 0s;
  }

  // A threshold that the kubelet has acted on stands higher by the minimum reclaim, until that much is free.
  SignalState raised_while_reclaiming(const SignalState& configured) const {
    if (configured.minimum_reclaim == 0 || !configured.threshold()) return configured;
    // The kubelet samples at other moments, and may have missed a dip.
    const bool noticed = node.node.get() == nullptr || condition_holds(node.readings().node().status().conditions(),
                                                                       kPressureNames[pressure_of(configured.id)]);
    SignalState signal = configured;
    for (const bool soft : {false, true}) {
      std::optional<std::int64_t>& threshold = soft ? signal.soft : signal.hard;
      if (!threshold) continue;
      const HistoryKey key{Topic::kReclaiming, (soft ? "soft/" : "hard/") + signal.name()};
      if (noticed && tracker.held_before(key)) {
        threshold = (Quantity::from_value(*threshold) + Quantity::from_value(configured.minimum_reclaim)).value();
      }
      if (signal.available < *threshold && (!soft || soft_met_for(signal) >= signal.grace))
        tracker.since(key, node.now());
    }
    signal.minimum_reclaim -= *signal.threshold() - *configured.threshold();
    return signal;
  }

  Trend eviction_after(const SignalState& signal, const Trend& pressure) const {
    const std::int64_t line = signal.threshold().value_or(0);
    // Collecting images can help only with a disk's bytes.
    const bool collects = signal.filesystem != nullptr && !counts_inodes(signal.id);
    const std::string device = collects ? signal.filesystem->device() : "";
    const Disk& disk = find_disk(disks, device);
    const std::int64_t reclaimable = disk.reclaimable_images;
    const double rate = pressure.consumption_per_second.value_or(0);
    Trend eviction{.consumption_per_second = pressure.consumption_per_second};
    const auto consider = [&](std::optional<std::int64_t> threshold, Seconds wait) {
      if (!threshold || !pressure.time_left) return;
      // Collection spares the pods only if it clears every threshold on the device, with the minimum reclaim on top.
      const bool cured = std::min(signal.available, *threshold) + reclaimable - signal.minimum_reclaim >=
                         std::max(line, disk.threshold.value_or(0));
      const auto beyond_line =
          static_cast<double>(std::min(signal.available, line) + (cured ? reclaimable : 0) - *threshold);
      const bool due = !cured && signal.available < *threshold;
      if (!due && beyond_line > 0 && rate <= 0) return;
      const Seconds at = *pressure.time_left + Seconds(beyond_line > 0 ? beyond_line / rate : 0) + wait;
      eviction.time_left = std::min(eviction.time_left.value_or(at), at);
    };
    consider(signal.hard, 0s);
    consider(signal.soft, std::max<Seconds>(signal.grace - soft_met_for(signal), 0s));
    if (!eviction.time_left) return eviction;
    eviction.room = std::max(rate, 0.0) * eviction.time_left->count();
    const Seconds delay = *eviction.time_left - *pressure.time_left;
    eviction.alert = pressure.alert && (delay <= 0s || *eviction.time_left <= node.horizon());
    if (pressure.earliest) eviction.earliest = *pressure.earliest + delay;
    if (pressure.latest) eviction.latest = *pressure.latest + delay;
    return eviction;
  }

  // Page cache and disk that is allocated ahead of its writers move the threshold rather than the series. They are room
  // that is gone, but no growth.
  void follow(const std::string& name, const SignalState& signal, std::int64_t available, SignalForecast& out) const {
    const HistoryKey key{Topic::kSignal, name};
    const v1::History::Series& earlier = tracker.earlier(key);
    const std::int64_t line = signal.unwritten + (signal.threshold() ? *signal.threshold() + signal.reclaimable : 0);
    std::vector<Sample> samples = samples_of(earlier);
    append_sample(samples, {unix_seconds(node.read_at(signal.source())),
                            static_cast<double>(available + signal.reclaimable + signal.unwritten)});
    SharedOutlook outlook =
        forecast_by_owner(samples, growers.at(resource_of(signal)),
                          {static_cast<double>(line), node.horizon(), earlier.alerting(), earlier.steady()});
    allow_for_unwritten(signal.unwritten, outlook.trend);
    tracker.remember(key, samples, outlook.trend);
    out.pressure = outlook.trend;
    out.excused = std::move(outlook.excused);
  }

  SignalForecast outlook_of(const SignalState& configured) const {
    const SignalState signal = raised_while_reclaiming(configured);
    SignalForecast forecast{configured, signal.met()};
    if (!signal.threshold()) return forecast;
    follow(signal.name(), signal, signal.available, forecast);
    forecast.eviction = eviction_after(signal, *forecast.pressure);
    if (!forecast.alerts() && signal.filesystem != nullptr) return forecast;
    const EvictionOrder order = eviction_order(node, signal);
    forecast.victims = order.pods;
    forecast.first_victim_certain = order.first_certain;
    return forecast;
  }

  SignalForecast unseen_outlook(const SignalState& signal) const {
    SignalForecast forecast{.signal = signal, .unseen = true};
    follow(signal.name() + "/real", signal, signal.available - signal.hidden, forecast);
    const std::int64_t left = signal.available - signal.hidden + signal.reclaimable;
    if (!signal.threshold() && left < (signal.capacity - signal.hidden) / 100) forecast.pressure->alert = true;
    return forecast;
  }

  // The kubelet counts the kernel's own memory as available, so a small threshold lies beyond the kill.
  std::optional<SignalForecast> kernel_outlook(const SignalState& signal) const {
    if (!signal.kernel_available) return std::nullopt;
    const std::int64_t left = *signal.kernel_available;
    SignalForecast forecast{.signal = signal, .unseen = true, .by_kernel = true};
    follow(signal.name() + "/kernel", {.id = signal.id}, left, forecast);
    Trend& trend = *forecast.pressure;
    if (node.policy.get() == nullptr || (signal.threshold() && left >= signal.room() + signal.reclaimable))
      return std::nullopt;
    if (left == 0) trend.time_left = 0s;
    trend.alert = trend.alert || left < (signal.capacity - signal.hidden) / 100;
    return forecast;
  }

  const NodeState& node;
  const std::vector<Disk>& disks;
  const Growers& growers;
  HistoryTracker& tracker;
};

// Signals on one device share their point of comparison, so one that alerts holds it for all.
bool is_troubled(const std::vector<SignalForecast>& forecasts, const SignalState& signal) {
  return std::ranges::any_of(forecasts, [&](const SignalForecast& each) {
    const v1::Filesystem* disk = each.signal.filesystem;
    return each.alerts() && (each.signal.id == signal.id || (disk != nullptr && signal.filesystem != nullptr &&
                                                             disk->device() == signal.filesystem->device()));
  });
}

}  // namespace

std::vector<SignalForecast> forecast_pressure(const NodeState& node, const std::vector<SignalState>& signals,
                                              const std::vector<Disk>& disks, Owners& owners, HistoryTracker& tracker) {
  const Growers growers = follow_growers(node, signals, owners);
  const Forecaster forecaster{node, disks, growers, tracker};
  std::vector<SignalForecast> forecasts;
  for (const SignalState& signal : signals) {
    forecasts.push_back(forecaster.outlook_of(signal));
    const bool unguarded = !signal.threshold() && node.policy.get() != nullptr &&
                           (signal.id == Signal::kMemoryBytes || signal.id == Signal::kPids);
    if (const auto kernel = forecaster.kernel_outlook(signal)) {
      forecasts.push_back(*kernel);
    } else if (unguarded || (signal.threshold() && signal.hidden > 0)) {
      forecasts.push_back(forecaster.unseen_outlook(signal));
    }
  }
  for (SignalForecast& forecast : forecasts) {
    if (!forecast.pressure) continue;
    Blame blame = assign_blame(node, forecast.signal, *forecast.pressure, growers.at(resource_of(forecast.signal)),
                               disks, is_troubled(forecasts, forecast.signal), tracker);
    if (forecast.alerts()) forecast.blame = std::move(blame);
  }
  return forecasts;
}

std::vector<const SignalForecast*> alerting(const std::vector<SignalForecast>& forecasts, Pressure kind) {
  std::vector<const SignalForecast*> due;
  for (const SignalForecast& forecast : forecasts) {
    if (pressure_of(forecast.signal.id) == kind && forecast.alerts()) due.push_back(&forecast);
  }
  std::ranges::stable_sort(due, {}, [](const SignalForecast* each) {
    return std::tuple(!each->met, each->pressure->time_left.value_or(Seconds::max()).count(),
                      -each->signal.threshold().value_or(0));
  });
  return due;
}

}  // namespace headroom

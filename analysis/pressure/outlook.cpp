#include "analysis/pressure/outlook.h"

#include <algorithm>

#include "analysis/pressure/ranking.h"

namespace headroom {
namespace {

constexpr double kDriverShare = 0.1;  // of the signal's own rate
constexpr std::size_t kMostDrivers = 5;

struct Forecaster {
  Seconds soft_met_for(const SignalState& signal) const {
    const Instant at = node.read_at(signal.source());
    return signal.soft && signal.available < *signal.soft ? at - recall.since("soft/" + signal.name(), at) : 0s;
  }

  // A threshold that the kubelet has acted on stands higher by the minimum reclaim, until that much is free.
  SignalState raised_while_reclaiming(const SignalState& configured) const {
    if (configured.minimum_reclaim == 0 || !configured.line()) return configured;
    // The kubelet samples at other moments, and may have missed a dip.
    const bool noticed = node.node.get() == nullptr || condition_holds(node.snapshot.node().status().conditions(),
                                                                       kPressureNames[pressure_of(configured.id)]);
    SignalState signal = configured;
    for (const bool soft : {false, true}) {
      std::optional<std::int64_t>& threshold = soft ? signal.soft : signal.hard;
      if (!threshold) continue;
      const std::string key = fmt::format("reclaim/{}/{}", soft ? "soft" : "hard", signal.name());
      if (noticed && recall.held_before(key)) {
        threshold = (Quantity::from_value(*threshold) + Quantity::from_value(configured.minimum_reclaim)).value();
      }
      if (signal.available < *threshold && (!soft || soft_met_for(signal) >= signal.grace))
        recall.since(key, node.now());
    }
    signal.minimum_reclaim -= *signal.line() - *configured.line();
    return signal;
  }

  Trend eviction_after(const SignalState& signal, const Trend& pressure) const {
    const std::int64_t line = signal.line().value_or(0);
    // Collecting images can help only with a disk's bytes.
    const bool collects = signal.filesystem != nullptr && !counts_inodes(signal.id);
    const Device& device = collects ? find_device(devices, signal.filesystem->device()) : Device::default_instance();
    const std::int64_t reclaimable = device.reclaimable_image_bytes();
    const double rate = pressure.consumption_per_second.value_or(0);
    Trend eviction{.consumption_per_second = pressure.consumption_per_second};
    const auto consider = [&](std::optional<std::int64_t> threshold, Seconds wait) {
      if (!threshold || !pressure.time_left) return;
      // Collection spares the pods only if it clears every threshold on the device, with the minimum reclaim on top.
      const bool cured = std::min(signal.available, *threshold) + reclaimable - signal.minimum_reclaim >=
                         std::max(line, device.threshold_bytes());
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
    const Seconds delay = *eviction.time_left - *pressure.time_left;
    eviction.alert = pressure.alert && (delay <= 0s || *eviction.time_left <= node.horizon());
    if (pressure.earliest) eviction.earliest = *pressure.earliest + delay;
    if (pressure.latest) eviction.latest = *pressure.latest + delay;
    return eviction;
  }

  std::vector<std::string> drivers_of(const SignalState& signal, const Trend& trend) const {
    std::vector<std::pair<double, std::string>> rates;
    if (signal.filesystem != nullptr) {
      for (const PodGrowth& each : growth) {
        if (each.device != signal.filesystem->device()) continue;
        rates.emplace_back(counts_inodes(signal.id) ? each.inodes_per_second : each.bytes_per_second, each.pod);
      }
    } else if (trend.alert) {  // every pod has memory, so it is followed only while that matters
      for (const PodState& pod : node.pods) {
        const auto use = gauge_use(pod, signal.id);
        if (!use) continue;
        const auto rate =
            recall.rate(signal.name() + "/" + pod.uid, node.read_at(Source::kCgroups), static_cast<double>(*use));
        rates.emplace_back(rate.value_or(0), pod.name);
      }
    }
    std::ranges::sort(rates, std::greater());
    rates.resize(std::min(rates.size(), kMostDrivers));
    std::vector<std::string> names;
    for (const auto& [rate, pod] : rates) {
      if (rate > 0 && rate >= kDriverShare * trend.consumption_per_second.value_or(0)) names.push_back(pod);
    }
    return names;
  }

  Outlook outlook_of(const SignalState& configured) const {
    const SignalState signal = raised_while_reclaiming(configured);
    Outlook outlook{configured, signal.met()};
    if (!signal.line()) return outlook;
    const Trend trend =
        recall.follow("signal/" + signal.name(), node.read_at(signal.source()), static_cast<double>(signal.available),
                      static_cast<double>(*signal.line()), node.horizon());
    outlook.pressure = trend;
    outlook.eviction = eviction_after(signal, trend);
    if (trend.alert || trend.time_left) outlook.drivers = drivers_of(signal, trend);
    if (trend.alert || signal.filesystem == nullptr) outlook.victims = eviction_order(node, signal);
    return outlook;
  }

  const NodeState& node;
  const std::vector<Device>& devices;
  const std::vector<PodGrowth>& growth;
  Recall& recall;
};

}  // namespace

std::vector<Outlook> foresee_pressure(const NodeState& node, const std::vector<SignalState>& signals,
                                      const std::vector<Device>& devices, const std::vector<PodGrowth>& growth,
                                      Recall& recall) {
  std::vector<Outlook> outlooks;
  outlooks.reserve(signals.size());
  for (const SignalState& signal : signals)
    outlooks.push_back(Forecaster{node, devices, growth, recall}.outlook_of(signal));
  return outlooks;
}

std::vector<const Outlook*> alerting(const std::vector<Outlook>& outlooks, Pressure kind) {
  std::vector<const Outlook*> due;
  for (const Outlook& outlook : outlooks) {
    if (pressure_of(outlook.signal.id) == kind && outlook.alerts()) due.push_back(&outlook);
  }
  std::ranges::stable_sort(due, {}, [](const Outlook* each) {
    return std::tuple(!each->met, each->pressure->time_left.value_or(0s).count(), -each->signal.line().value_or(0));
  });
  return due;
}

}  // namespace headroom

#include "analysis/storage/pressure.h"

#include <algorithm>

#include "analysis/storage/ranking.h"
#include "base/text.h"
#include "base/units.h"

namespace headroom {
namespace {

constexpr double kDriverShare = 0.1;  // of the signal's own rate
constexpr std::size_t kMostDrivers = 5;

// Where collecting images can help this signal. An empty device if nowhere.
const v1::StorageReport::Device& collectable_device(const v1::Report& report, const SignalState& signal) {
  if (signal.filesystem != nullptr && !is_inode_signal(signal.name)) {
    for (const v1::StorageReport::Device& device : report.storage().devices()) {
      if (device.device() == signal.filesystem->device()) return device;
    }
  }
  return v1::StorageReport::Device::default_instance();
}

double soft_met_seconds(Context& context, const SignalState& signal) {
  return signal.soft && signal.available < *signal.soft ? context.recall.held_for("soft/" + signal.name) : 0;
}

// A threshold that the kubelet has acted on stands higher by the minimum reclaim, until that much is free.
SignalState raised_while_reclaiming(Context& context, const SignalState& configured) {
  if (configured.minimum_reclaim == 0 || !configured.line()) return configured;
  const v1::Snapshot& snapshot = context.node.snapshot;
  // The kubelet samples at other moments, and may have missed a dip.
  const bool noticed = !snapshot.has_node() ||
                       condition_holds(snapshot.node().status().conditions(), pressure_condition(configured.name));
  SignalState signal = configured;
  for (const bool soft : {false, true}) {
    std::optional<std::int64_t>& threshold = soft ? signal.soft : signal.hard;
    if (!threshold) continue;
    const std::string key = fmt::format("reclaim/{}/{}", soft ? "soft" : "hard", signal.name);
    if (noticed && snapshot.history().first_seen().contains(key)) {
      threshold = (Quantity::from_value(*threshold) + Quantity::from_value(configured.minimum_reclaim)).value();
    }
    if (signal.available < *threshold && (!soft || soft_met_seconds(context, signal) >= signal.grace_seconds)) {
      context.recall.held_for(key);
    }
  }
  signal.minimum_reclaim -= *signal.line() - *configured.line();
  return signal;
}

v1::Forecast forecast_eviction(Context& context, const SignalState& signal, const Trend& pressure) {
  const std::int64_t line = signal.line().value_or(0);
  const v1::StorageReport::Device& device = collectable_device(context.report, signal);
  const std::int64_t reclaimable = device.reclaimable_image_bytes();
  const double rate = pressure.consumption_per_second.value_or(0);
  std::optional<double> seconds;
  const auto consider = [&](std::optional<std::int64_t> threshold, double wait_seconds) {
    if (!threshold || !pressure.seconds_to_threshold) return;
    // Collection spares the pods only if it clears every threshold on the device, with the minimum reclaim on top.
    const bool cured = std::min(signal.available, *threshold) + reclaimable - signal.minimum_reclaim >=
                       std::max(line, device.threshold_bytes());
    const auto beyond_line =
        static_cast<double>(std::min(signal.available, line) + (cured ? reclaimable : 0) - *threshold);
    const bool due = !cured && signal.available < *threshold;
    if (!due && beyond_line > 0 && rate <= 0) return;
    const double at = *pressure.seconds_to_threshold + (beyond_line > 0 ? beyond_line / rate : 0) + wait_seconds;
    seconds = std::min(seconds.value_or(at), at);
  };
  consider(signal.hard, 0);
  consider(signal.soft, std::max(signal.grace_seconds - soft_met_seconds(context, signal), 0.0));

  Trend eviction{.consumption_per_second = pressure.consumption_per_second, .seconds_to_threshold = seconds};
  if (!seconds) return to_forecast(eviction);
  const double delay = *seconds - pressure.seconds_to_threshold.value_or(0);
  eviction.alert = pressure.alert && (delay <= 0 || *seconds <= context.node.horizon_seconds());
  if (pressure.earliest_seconds) eviction.earliest_seconds = *pressure.earliest_seconds + delay;
  if (pressure.latest_seconds) eviction.latest_seconds = *pressure.latest_seconds + delay;
  return to_forecast(eviction);
}

void name_drivers(Context& context, const SignalState& signal, const std::vector<PodGrowth>& growth, v1::Signal& out) {
  std::vector<std::pair<double, std::string>> rates;
  if (signal.filesystem != nullptr) {
    for (const PodGrowth& each : growth) {
      if (each.device != signal.filesystem->device()) continue;
      rates.emplace_back(is_inode_signal(signal.name) ? each.inodes_per_second : each.bytes_per_second, each.pod);
    }
  } else if (out.pressure().alert()) {  // every pod has memory, so it is followed only while that matters
    for (const PodState& pod : context.node.pods) {
      const auto use = gauge_use(pod, signal.name);
      if (!use) continue;
      const auto rate = context.recall.rate(fmt::format("{}/{}", signal.name, pod.uid), static_cast<double>(*use));
      rates.emplace_back(rate.value_or(0), pod.name);
    }
  }
  std::ranges::sort(rates, std::greater());
  rates.resize(std::min(rates.size(), kMostDrivers));
  for (const auto& [rate, pod] : rates) {
    if (rate > 0 && rate >= kDriverShare * out.pressure().rate_per_second()) out.add_drivers(pod);
  }
}

bool can_rank(const NodeState& node, const SignalState& signal) {
  if (signal.filesystem != nullptr) return node.snapshot.has_usage();
  return std::ranges::any_of(node.pods, [&](const PodState& pod) { return gauge_use(pod, signal.name).has_value(); });
}

void report_signal(Context& context, const SignalState& configured, const std::vector<PodGrowth>& growth) {
  const SignalState signal = raised_while_reclaiming(context, configured);
  v1::Signal& out = *context.report.add_signals();
  out.set_name(signal.name);
  out.set_available(signal.available);
  out.set_capacity(signal.capacity);
  if (context.node.snapshot.has_kubelet()) out.set_met(signal.met());
  if (signal.hard) out.set_threshold(*configured.hard);
  if (signal.soft) out.set_soft_threshold(*configured.soft);
  if (signal.soft) out.set_soft_grace_seconds(signal.grace_seconds);
  const auto line = signal.line();
  if (!line) return;
  out.set_minimum_reclaim(configured.minimum_reclaim);
  const Trend trend = context.recall.follow("signal/" + signal.name, static_cast<double>(signal.available),
                                            static_cast<double>(*line), context.node.horizon_seconds());
  *out.mutable_pressure() = to_forecast(trend);
  *out.mutable_eviction() = forecast_eviction(context, signal, trend);
  if (trend.alert || trend.seconds_to_threshold) name_drivers(context, signal, growth, out);
  if ((trend.alert || signal.filesystem == nullptr) && can_rank(context.node, signal)) {
    for (std::string& pod : eviction_order(context.node, signal)) out.add_eviction_order(std::move(pod));
  }
}

void order_victims(Context& context, const std::vector<SignalState>& signals) {
  const SignalState* tightest = nullptr;
  // A signal without a threshold never evicts, so it comes last.
  const auto slack = [](const SignalState& signal) {
    return std::pair(!signal.line(), static_cast<double>(signal.room()) / static_cast<double>(signal.capacity));
  };
  for (const SignalState& signal : signals) {
    if (signal.filesystem == nullptr || signal.capacity <= 0) continue;
    if (tightest == nullptr || slack(signal) < slack(*tightest)) tightest = &signal;
  }
  if (tightest == nullptr || !can_rank(context.node, *tightest)) return;
  v1::StorageReport& storage = *context.report.mutable_storage();
  storage.set_eviction_signal(tightest->name);
  for (std::string& pod : eviction_order(context.node, *tightest)) storage.add_eviction_order(std::move(pod));
}

std::string signal_outlook(const v1::Signal& signal) {
  const auto amount = [&](std::int64_t value) {
    return is_inode_signal(signal.name()) ? count_of(value, "inode") : format_bytes(value);
  };
  const std::string state = fmt::format("{} is {}", signal.name(), amount(signal.available()));
  const std::string line = amount(std::max(signal.threshold(), signal.soft_threshold()));
  if (signal.met() && signal.available() >= std::max(signal.threshold(), signal.soft_threshold())) {
    return fmt::format("{}, still short of its threshold of {} plus the minimum reclaim", state, line);
  }
  if (signal.met()) return fmt::format("{}, below its threshold of {}", state, line);
  if (!signal.pressure().has_seconds_to_threshold())
    return fmt::format("{}, close to its threshold of {}", state, line);
  return fmt::format("{} and will meet its threshold of {} in about {}", state, line,
                     format_duration(signal.pressure().seconds_to_threshold()));
}

void raise_disk_pressure(Context& context) {
  const v1::Signal* first = most_urgent_disk_signal(context.report);
  if (first == nullptr) return;
  FindingText text{finding::kDiskPressureForecast, first->met() ? v1::Finding::CRITICAL : v1::Finding::WARNING};
  for (const v1::Signal& signal : context.report.signals()) {
    if (is_disk_signal(signal.name()) && signal.pressure().alert()) text.evidence.push_back(signal_outlook(signal));
  }
  text.message = signal_outlook(*first) + ".";
  if (!first->drivers().empty()) text.message += fmt::format(" {} is filling the disk.", first->drivers(0));
  if (!first->eviction_order().empty()) {
    text.message += fmt::format(" {} would be evicted first{}.", first->eviction_order(0),
                                first->eviction().alert() ? "" : ", though not within the horizon");
  }
  text.fix = first->drivers().empty()
                 ? "Free space on that device, or grow it. No pod is seen to be growing: look at the largest pods, and "
                   "at images, journals and hostPath volumes, which no eviction frees."
                 : fmt::format(
                       "Stop or move {}, or free space on that device. An ephemeral-storage request that "
                       "covers its use, or a higher priority, moves a pod down the kubelet's list.",
                       first->drivers(0));
  context.raise(text);
}

}  // namespace

const v1::Signal* most_urgent_disk_signal(const v1::Report& report) {
  const v1::Signal* first = nullptr;
  const auto urgency = [](const v1::Signal& signal) {
    return std::tuple(!signal.met(), signal.pressure().seconds_to_threshold(),
                      -std::max(signal.threshold(), signal.soft_threshold()));
  };
  for (const v1::Signal& signal : report.signals()) {
    if (!is_disk_signal(signal.name()) || !signal.pressure().alert()) continue;
    if (first == nullptr || urgency(signal) < urgency(*first)) first = &signal;
  }
  return first;
}

void forecast_pressure(Context& context, const std::vector<SignalState>& signals,
                       const std::vector<PodGrowth>& growth) {
  for (const SignalState& signal : signals) report_signal(context, signal, growth);
  order_victims(context, signals);
  raise_disk_pressure(context);
}

}  // namespace headroom

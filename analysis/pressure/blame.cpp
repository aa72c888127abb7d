#include "analysis/pressure/blame.h"

#include <cmath>

#include "analysis/pressure/by_owner.h"

namespace headroom {
namespace {

using Baseline = v1::History::Baseline;
using PodAmount = std::pair<std::int64_t, const PodState*>;

Baseline baseline_of(const NodeState& node, const SignalState& signal, const Disk& disk,
                     const std::vector<PodAmount>& holdings) {
  constexpr std::size_t kListedPods = 16;
  const auto amount = [&](const std::optional<UsageSum>& part) {
    return !part ? 0 : counts_inodes(signal.id) ? part->inodes : part->bytes;
  };
  Baseline baseline;
  baseline.set_time(unix_seconds(node.read_at(signal.source())));
  baseline.set_available(signal.available + signal.reclaimable);
  baseline.set_images(amount(disk.images));
  baseline.set_dead_containers(amount(disk.dead_containers));
  for (std::size_t i = 0; i < holdings.size() && i < kListedPods; ++i) {
    baseline.add_uids(holdings[i].second->uid);
    baseline.add_amounts(holdings[i].first);
  }
  if (holdings.size() > kListedPods) baseline.set_most_of_others(holdings[kListedPods].first);
  return baseline;
}

std::int64_t held_then(const Baseline& then, const std::string& uid) {
  const auto index = std::ranges::find(then.uids(), uid) - then.uids().begin();
  return index < then.amounts_size() ? then.amounts(static_cast<int>(index)) : then.most_of_others();
}

// What a pod has taken since the point of comparison, and what it holds in all.
struct Taker {
  std::string pod;
  std::int64_t more = 0;
  std::int64_t holds = 0;
};

// The kubelet charges no pod with what it writes through a hostPath or a local PersistentVolume.
void add_host_writers(const NodeState& node, const SignalState& signal, std::int64_t unexplained, Blame& blame,
                      std::vector<Taker>& takers) {
  for (const v1::DiskUsage::HostGrowth& each : node.readings().usage().host_growth()) {
    if (each.pod().empty() || each.device() != signal.filesystem->device()) continue;
    const std::int64_t seen = counts_inodes(signal.id) ? each.inodes() : each.bytes();
    const auto at_its_pace = static_cast<std::int64_t>(
        counts_inodes(signal.id) ? 0 : std::clamp(each.share(), 0.0, 1.0) * static_cast<double>(unexplained));
    const std::int64_t more = std::min(std::max(seen, at_its_pace), unexplained);
    if (10 * more < unexplained || more <= 0) continue;
    auto taker = std::ranges::find(takers, each.pod(), &Taker::pod);
    if (taker == takers.end()) taker = takers.insert(taker, {each.pod()});
    if (more > taker->more) blame.directories[each.pod()] = each.path();
    taker->more += more;
    taker->holds += more;
  }
}

std::int64_t sum_of(const std::vector<Taker>& takers, std::int64_t Taker::*part) {
  std::int64_t sum = 0;
  for (const Taker& each : takers) sum += each.*part;
  return sum;
}

std::int64_t taken_within_horizon(const NodeState& node, const Trend& trend) {
  constexpr double kMost = 1e15;  // so that the sum for all pods cannot overflow
  return std::llround(std::clamp(trend.consumption_per_second.value_or(0) * node.horizon().count(), 0.0, kMost));
}

// What the pods whose growth has no expected end will take within the horizon, at their present pace.
std::vector<Taker> takers_ahead(const NodeState& node, const SignalState& signal, std::span<const Course> growers,
                                const Trend& pressure) {
  std::vector<Taker> takers;
  for (const Course& each : growers) {
    if (each.expected) continue;
    const std::int64_t more = taken_within_horizon(node, each.forecast(pressure.room, {.horizon = node.horizon()}));
    if (more > 0) takers.push_back({each.pod->name, more, held_by(*each.pod, signal)});
  }
  return takers;
}

// False, with no pod named, unless the takers explain more than half of the loss.
bool name_pods(std::vector<Taker> takers, std::int64_t loss, const SignalState& signal, Blame& blame) {
  constexpr std::size_t kMostNamed = 5;
  // A pod that merely wrote the last few bytes is not to blame: it must hold enough to matter.
  const std::int64_t enough = std::max(least_culprit(signal.id), -signal.room() / 2);
  const std::int64_t by_pods = sum_of(takers, &Taker::more);
  if (2 * by_pods <= loss || sum_of(takers, &Taker::holds) < enough) return false;
  std::ranges::stable_sort(takers, std::greater(), &Taker::more);
  for (const Taker& each : takers) {
    if (blame.pods.size() < kMostNamed && 10 * each.more >= loss && (takers.size() == 1 || 10 * each.holds >= enough))
      blame.pods.push_back(each.pod);
  }
  // Where the host took a good part too, the only pod that stands out is still the one to name.
  const bool stands_out = 2 * takers.front().more > (blame.pods.size() == 1 ? by_pods : loss);
  blame.kind = stands_out && takers.front().holds >= enough ? Blame::Kind::kPod : Blame::Kind::kSeveralPods;
  return true;
}

}  // namespace

Blame assign_blame(const NodeState& node, const SignalState& signal, const Trend& pressure,
                   std::span<const Course> growers, const std::vector<Disk>& disks, bool troubled,
                   HistoryTracker& tracker) {
  const bool is_disk = signal.filesystem != nullptr;
  const std::string key = is_disk ? resource_of(signal) : signal.name();
  // What a pod that is not measured holds would pass for the host's.
  if (node.gap_of(Source::kAgent) || node.gap_of(is_disk ? Source::kUsage : Source::kCgroups) ||
      node.requested.gap() != nullptr)
    return {};
  if (!troubled && !tracker.baseline_due(key, node.read_at(signal.source()))) return {};
  std::vector<PodAmount> holdings;
  for (const PodState& pod : node.pods) {
    if (const std::int64_t amount = held_by(pod, signal); amount > 0) holdings.emplace_back(amount, &pod);
  }
  std::ranges::stable_sort(holdings, std::greater(), &PodAmount::first);
  const Baseline now =
      baseline_of(node, signal, find_disk(disks, is_disk ? signal.filesystem->device() : ""), holdings);
  const Baseline then = tracker.baseline(key, now, troubled);

  Blame blame{.since = from_unix(then.time()),
              .by_images = now.images() - then.images(),
              .by_dead_containers = now.dead_containers() - then.dead_containers()};
  std::vector<Taker> takers;
  std::int64_t unexplained = then.available() - now.available() - blame.by_images - blame.by_dead_containers;
  for (const auto& [amount, pod] : holdings) {
    const std::int64_t more = amount - held_then(then, pod->uid);
    if (more > 0) unexplained -= takers.emplace_back(Taker{pod->name, more, amount}).more;
  }
  if (is_disk) add_host_writers(node, signal, unexplained, blame, takers);
  blame.by_pods = sum_of(takers, &Taker::more);
  blame.loss = std::max(then.available() - now.available(), blame.by_pods);
  if (name_pods(std::move(takers), blame.loss, signal, blame)) return blame;
  if (2 * blame.by_pods >= blame.loss || blame.loss < least_culprit(signal.id)) return blame;
  // One large write of the host's, such as an image, must not hide pods whose pace would raise the alert without it.
  std::vector<Taker> ahead = takers_ahead(node, signal, growers, pressure);
  const std::int64_t by_pace = sum_of(ahead, &Taker::more);
  const bool suffices = by_pace >= std::max<std::int64_t>(signal.room(), 0) + blame.loss - blame.by_pods;
  if (!suffices || !name_pods(std::move(ahead), std::max(taken_within_horizon(node, pressure), by_pace), signal, blame))
    blame.kind = Blame::Kind::kOutside;
  return blame;
}

}  // namespace headroom

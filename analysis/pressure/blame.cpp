#include "analysis/pressure/blame.h"

#include "analysis/storage/usage.h"
#include "base/units.h"

namespace headroom {
namespace {

using Baseline = v1::History::Baseline;
using Holding = std::pair<std::int64_t, const PodState*>;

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

// Less than this fills no node: it is what a pod's logs, or a few processes, come to.
std::int64_t least_culprit(Signal signal) {
  return signal == Signal::kPids ? 50 : counts_inodes(signal) ? 1000 : 64 * kMiB;
}

Baseline baseline_of(const NodeState& node, const SignalState& signal, const Disk& disk,
                     const std::vector<Holding>& holdings) {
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

}  // namespace

Blame assign_blame(const NodeState& node, const SignalState& signal, const std::vector<Disk>& disks, bool troubled,
                   HistoryTracker& tracker) {
  const bool is_disk = signal.filesystem != nullptr;
  const std::string key =
      is_disk ? fmt::format("{}/{}", counts_inodes(signal.id) ? "inodes" : "bytes", signal.filesystem->device())
              : signal.name();
  // What a pod that is not measured holds would pass for the host's.
  if (node.gap_of(Source::kAgent) || node.gap_of(is_disk ? Source::kUsage : Source::kCgroups) ||
      node.requested.gap() != nullptr)
    return {};
  if (!troubled && !tracker.baseline_due(key, node.read_at(signal.source()))) return {};
  std::vector<Holding> holdings;
  for (const PodState& pod : node.pods) {
    if (const std::int64_t amount = held_by(pod, signal); amount > 0) holdings.emplace_back(amount, &pod);
  }
  std::ranges::stable_sort(holdings, std::greater(), &Holding::first);
  const Baseline now =
      baseline_of(node, signal, find_disk(disks, is_disk ? signal.filesystem->device() : ""), holdings);
  const Baseline then = tracker.baseline(key, now, troubled);

  Blame blame{.since = from_unix(then.time()),
              .by_images = now.images() - then.images(),
              .by_dead_containers = now.dead_containers() - then.dead_containers()};
  std::vector<Holding> growth;
  std::int64_t held_by_growing = 0;
  for (const auto& [amount, pod] : holdings) {
    const std::int64_t more = amount - held_then(then, pod->uid);
    if (more > 0) blame.by_pods += growth.emplace_back(more, pod).first;
    if (more > 0) held_by_growing += amount;
  }
  std::ranges::stable_sort(growth, std::greater(), &Holding::first);
  blame.loss = std::max(then.available() - now.available(), blame.by_pods);
  // A pod that merely wrote the last few bytes is not to blame: it must hold enough to matter.
  const std::int64_t enough = std::max(least_culprit(signal.id), -signal.room() / 2);
  if (2 * blame.by_pods <= blame.loss || held_by_growing < enough) {
    if (2 * blame.by_pods < blame.loss && blame.loss >= least_culprit(signal.id)) blame.kind = Blame::Kind::kOutside;
    return blame;
  }
  constexpr std::size_t kMostNamed = 5;
  for (const auto& [more, pod] : growth) {
    if (blame.pods.size() < kMostNamed && 10 * more >= blame.loss &&
        (growth.size() == 1 || 10 * held_by(*pod, signal) >= enough))
      blame.pods.push_back(pod->name);
  }
  const auto& [most, first] = growth.front();
  // Where the host took a good part too, the only pod that stands out is still the one to name.
  const bool stands_out = 2 * most > (blame.pods.size() == 1 ? blame.by_pods : blame.loss);
  blame.kind = stands_out && held_by(*first, signal) >= enough ? Blame::Kind::kPod : Blame::Kind::kSeveralPods;
  return blame;
}

}  // namespace headroom

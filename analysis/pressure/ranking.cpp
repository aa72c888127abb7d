#include "analysis/pressure/ranking.h"

#include <algorithm>
#include <array>

#include "analysis/storage/usage.h"
#include "model/releases.h"
#include "model/requests.h"

namespace headroom {
namespace {

// The kubelet has statistics only for pods with a running container.
bool has_disk_stats(const PodState& pod) {
  return pod.usage != nullptr && std::ranges::any_of(pod.usage->items(), [](const UsageItem& item) {
           return item.kind() == UsageItem::LAYER || item.kind() == UsageItem::LOGS;
         });
}

UsageSum ranked_usage(const PodState& pod, v1::Filesystem::Role role, Layout layout) {
  if (layout == Layout::kSplitDisk) {
    return role == v1::Filesystem::NODEFS ? sum_usage(pod, {UsageItem::LOGS, UsageItem::VOLUME})
                                          : sum_usage(pod, {UsageItem::LAYER});
  }
  if (layout == Layout::kSplitImage && role == v1::Filesystem::IMAGEFS) return {};
  return sum_usage(pod, {UsageItem::LAYER, UsageItem::LOGS, UsageItem::VOLUME});
}

// A pod's working set or its number of processes, from the kubelet's summary or else from its cgroup.
std::optional<std::int64_t> gauge_use(const PodState& pod, Signal signal) {
  const bool pids = signal == Signal::kPids;
  if (pod.usage != nullptr && (pids ? pod.usage->has_tasks() : pod.usage->has_working_set_bytes()))
    return pids ? pod.usage->tasks() : pod.usage->working_set_bytes();
  if (pod.cgroup == nullptr || pod.cgroup->children().empty() ||
      !(pids ? pod.cgroup->has_processes() : pod.cgroup->has_working_set_bytes()))
    return std::nullopt;
  return pids ? pod.cgroup->processes() : pod.cgroup->working_set_bytes();
}

// Lower goes first.
using Rank = std::array<std::int64_t, 3>;

Rank rank_by_excess(const PodState& pod, std::optional<std::int64_t> use, std::int64_t allowance,
                    std::int64_t request) {
  if (!use) return {0, priority_of(*pod.object), 0};
  return {*use > allowance ? 1 : 2, priority_of(*pod.object), request - *use};
}

Rank rank_of(const NodeState& node, const PodState& pod, const SignalState& signal) {
  if (signal.id == Signal::kPids) {
    const auto tasks = gauge_use(pod, signal.id);
    // Up to 1.30 it reads the pod's own cgroup, which holds no process.
    return {priority_of(*pod.object), tasks ? 1 : 0, node.minor < since::kPidsRankByProcesses ? 0 : -tasks.value_or(0)};
  }
  if (signal.filesystem == nullptr) {
    const std::int64_t request = eviction_request(pod, kMemory, node.minor).value();
    return rank_by_excess(pod, gauge_use(pod, signal.id), request, request);
  }
  if (!has_disk_stats(pod)) return rank_by_excess(pod, std::nullopt, 0, 0);
  const std::int64_t request = eviction_request(pod, kEphemeralStorage, node.minor).value();
  const UsageSum use = ranked_usage(pod, signal.filesystem->role(), *layout_of(node.readings()));
  // For inodes the kubelet really does subtract the request in bytes.
  return counts_inodes(signal.id) ? rank_by_excess(pod, use.inodes, 0, request)
                                  : rank_by_excess(pod, use.bytes, request, request);
}

bool can_rank(const NodeState& node, const SignalState& signal) {
  // An estimate has neither priorities nor requests.
  if (node.gap_of(Source::kPodList)) return false;
  if (signal.filesystem != nullptr) return !node.gap_of(Source::kUsage) && layout_of(node.readings());
  return std::ranges::any_of(node.pods, [&](const PodState& pod) { return gauge_use(pod, signal.id).has_value(); });
}

}  // namespace

EvictionOrder eviction_order(const NodeState& node, const SignalState& signal) {
  if (!can_rank(node, signal)) return {};
  std::vector<std::pair<Rank, std::string_view>> ranked;
  for (const PodState& pod : node.pods) {
    if (!is_critical(*pod.object)) ranked.emplace_back(rank_of(node, pod, signal), pod.name);
  }
  std::ranges::sort(ranked);
  std::vector<std::string> names;
  names.reserve(ranked.size());
  for (const auto& [rank, name] : ranked) names.emplace_back(name);
  return {names, ranked.size() == 1 || (!ranked.empty() && ranked[0].first != ranked[1].first)};
}

const SignalState* tightest_disk_signal(const NodeState& node, const std::vector<SignalState>& signals) {
  if (node.policy.failed() || node.gap_of(Source::kFilesystems)) return nullptr;
  const SignalState* tightest = nullptr;
  // A signal without a threshold never evicts, so it comes last.
  const auto slack = [](const SignalState& signal) {
    return std::pair(!signal.threshold(), static_cast<double>(signal.room()) / static_cast<double>(signal.capacity));
  };
  for (const SignalState& signal : signals) {
    if (signal.filesystem == nullptr || signal.capacity <= 0) continue;
    if (tightest == nullptr || slack(signal) < slack(*tightest)) tightest = &signal;
  }
  return tightest;
}

}  // namespace headroom

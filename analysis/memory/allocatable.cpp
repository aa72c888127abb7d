#include "analysis/memory/allocatable.h"

#include "base/units.h"

namespace headroom {
namespace {

// The host's use moves, so the figure goes by a recent high.
constexpr Seconds kRecent = 10min;
constexpr Seconds kWeek = 7 * 24h;

std::int64_t used_without_cache(const SignalState& signal) {
  return std::max<std::int64_t>(signal.capacity - signal.available - signal.reclaimable, 0);
}

std::int64_t in_whole_steps(std::int64_t bytes) {
  constexpr std::int64_t kStep = 50 * kMiB;
  return (std::max(bytes, 2 * kStep) + kStep - 1) / kStep * kStep;
}

}  // namespace

// The threshold covers what the kernel keeps, so that the kubelet evicts before the kernel kills. The reservation
// covers the rest of the highest use seen and a tenth more, and what a soft threshold is above the hard one.
AdvisedReservation advise_reservation(const NodeState& node, const std::vector<SignalState>& signals,
                                      const MemoryAccounts* memory) {
  const v1::KubeletConfiguration& config = node.readings().kubelet().config();
  const std::int64_t kernel = memory != nullptr ? memory->kernel.value_or(0) : 0;
  const auto signal = std::ranges::find(signals, Signal::kMemoryBytes, &SignalState::id);
  const bool threshold_serves = signal != signals.end() && signal->hard > kernel;
  const std::int64_t hard = threshold_serves ? *signal->hard : in_whole_steps(kernel);
  AdvisedReservation advised{.threshold = threshold_serves
                                              ? std::string(lookup(config.eviction_hard(), "memory.available"))
                                              : fmt::format("{}Mi", hard / kMiB)};
  if (memory == nullptr) return advised;
  const KubeletPolicy& policy = node.policy.value();
  const std::int64_t host = std::max(memory->highest - kernel, memory->host);
  const std::int64_t needed = host + host / 10 + std::max<std::int64_t>(signal->soft.value_or(0) - hard, 0);
  const std::int64_t total = std::max(needed, policy.reserved[kMemory].value());
  advised.system_reserved = fmt::format("{}Mi", in_whole_steps(total - policy.kube_reserved[kMemory].value()) / kMiB);
  return advised;
}

Known<MemoryAccounts> account_memory(const NodeState& node, const std::vector<SignalState>& signals,
                                     HistoryTracker& tracker) {
  if (const Gap* gap = node.policy.gap()) return *gap;
  if (const auto gap = node.gap_of(Source::kGauges)) return *gap;
  const v1::Host& host = node.readings().host();
  const auto machine = std::ranges::find(signals, Signal::kMemoryBytes, &SignalState::id);
  const auto pods = std::ranges::find(signals, Signal::kPodsMemoryBytes, &SignalState::id);
  if (machine == signals.end() || (pods == signals.end() && !host.has_pods_unreclaimable_bytes()) ||
      !node.allocatable.has(kMemory))
    return Gap{Source::kGauges, "the host's memory cannot be told from the pods'"};

  const Instant at = node.read_at(Source::kGauges);
  const std::int64_t all = machine->capacity - machine->hidden;
  const std::int64_t held =
      host.has_pods_unreclaimable_bytes() ? host.pods_unreclaimable_bytes() : used_without_cache(*pods);
  MemoryAccounts accounts{.host = std::max<std::int64_t>(used_without_cache(*machine) - held, 0),
                          .corrected = node.allocatable[kMemory].value()};
  const auto lower_to = [&](std::string_view reason, std::int64_t figure) {
    figure = std::max<std::int64_t>(figure, 0);
    if (figure >= accounts.corrected) return;
    accounts.corrections.push_back({reason, figure - accounts.corrected});
    accounts.corrected = figure;
  };
  const std::int64_t beside_host = all - tracker.peak({Topic::kPeak, "host"}, at, accounts.host, kRecent);
  lower_to("HostUse", beside_host - machine->hard.value_or(0));
  lower_to("SoftThreshold", beside_host - machine->soft.value_or(0));
  if (machine->kernel_available) {
    accounts.kernel = std::max<std::int64_t>(all - *machine->kernel_available - held - accounts.host, 0);
    lower_to("KernelMemory",
             all - tracker.peak({Topic::kPeak, "host-and-kernel"}, at, accounts.host + *accounts.kernel, kRecent));
  }
  accounts.highest = tracker.peak({Topic::kPeak, "week"}, at, accounts.host + accounts.kernel.value_or(0), kWeek);
  return accounts;
}

}  // namespace headroom

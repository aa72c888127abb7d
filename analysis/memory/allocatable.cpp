#include "analysis/memory/allocatable.h"

namespace headroom {
namespace {

// The host's use moves, so the figure goes by a recent high.
constexpr Seconds kRecent = 10min;
constexpr Seconds kWeek = 7 * 24h;

std::int64_t used_without_cache(const SignalState& signal) {
  return std::max<std::int64_t>(signal.capacity - signal.available - signal.reclaimable, 0);
}

}  // namespace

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

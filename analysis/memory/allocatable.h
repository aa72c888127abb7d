// What pods can really hold, given what the host takes.
#pragma once

#include "analysis/forecast/history.h"
#include "analysis/pressure/signals.h"

namespace headroom {

struct MemoryAccounts {
  struct Correction {
    std::string_view reason;
    std::int64_t bytes = 0;  // negative
  };

  std::int64_t host = 0;  // now, as the kubelet counts it, less page cache
  // What the kernel keeps for itself and will not give out, which the kubelet counts as available.
  std::optional<std::int64_t> kernel;
  std::int64_t highest = 0;  // of both together, within a week
  std::int64_t corrected = 0;
  std::vector<Correction> corrections;
};

Known<MemoryAccounts> account_memory(const NodeState& node, const std::vector<SignalState>& signals,
                                     HistoryTracker& tracker);

// As the kubelet's configuration would state them.
struct AdvisedReservation {
  std::string system_reserved;  // empty where the host's use was not measured
  std::string threshold;
};

AdvisedReservation advise_reservation(const NodeState& node, const std::vector<SignalState>& signals,
                                      const MemoryAccounts* memory);

}  // namespace headroom

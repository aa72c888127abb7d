// The kubelet's figures for CPUs, and the corrections.
#pragma once

#include "analysis/cpu/phantom.h"

namespace headroom {

inline constexpr std::string_view kLeakedInitCpus = "LeakedInitCpus";
inline constexpr std::string_view kStrandedSiblings = "StrandedSiblings";

// CPUs that a finished init container keeps, and that nobody is charged for.
struct Leak {
  const PodState* pod = nullptr;
  CpuSet idle;
  CpuSet uncharged;  // as many of them as the pod's request does not cover
  bool settled = false;
};

// Free CPUs that Guaranteed pods cannot get, because shared requests leave the scheduler too little.
struct HeldBack {
  // "a/b (100m), c/d (10m)"
  std::string holders_text() const;

  int cpus = 0;
  Quantity to_next_core;                                  // how much must go to win one back
  Quantity requested;                                     // by all the holders
  std::vector<std::pair<std::string, Quantity>> holders;  // largest first
};

struct CpuAccounts {
  struct Correction {
    std::string_view reason;  // a finding's id
    std::string pod;
    std::int64_t millis = 0;
  };

  Phantoms phantoms;
  std::vector<Leak> leaks;
  CpuSet stranded;  // free, but never given out, since their siblings are reserved
  std::vector<Correction> corrections;

  // Each is absent where what it rests on is unknown.
  std::optional<std::int64_t> phantom_millis;
  std::optional<int> exclusive_now;
  std::optional<int> exclusive_corrected;
  std::optional<CpuSet> lost;
  std::optional<HeldBack> held_back;  // absent too where there are none
};

CpuAccounts account_cpus(const NodeState& node, HistoryTracker& tracker);

}  // namespace headroom

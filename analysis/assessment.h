// All that is worked out about a node, as values. Findings, the Report and the NodeCapacity are drawn from it.
#pragma once

#include "analysis/cpu/accounts.h"
#include "analysis/cpu/use.h"
#include "analysis/memory/allocatable.h"
#include "analysis/memory/oom_kills.h"
#include "analysis/overhead.h"
#include "analysis/pressure/incidents.h"
#include "analysis/pressure/memory_limits.h"
#include "analysis/runaway.h"
#include "analysis/storage/limits.h"
#include "analysis/storage/pods.h"
#include "analysis/storage/volumes.h"

namespace headroom {

struct Assessment {
  Assessment(const NodeState& state, HistoryTracker& tracker);

  // What is not known, by source: what its reader could not get, and what was read but cannot be right.
  std::vector<Gap> gaps() const;

  const NodeState& node;

 private:
  Owners owners_;

 public:
  CpuAccounts cpu;
  CpuUse cpu_use;
  std::vector<OverheadAccount> overheads;
  std::vector<SignalState> signals;
  Known<MemoryAccounts> memory;
  std::vector<Disk> disks;
  PodStorage storage;
  std::vector<SignalForecast> forecasts;
  std::vector<StorageLimit> limits;
  std::vector<MemoryLimit> memory_limits;
  std::vector<FillingVolume> volumes;
  std::vector<HiddenFiles> hidden_files;
  std::vector<Incident> incidents;
  std::vector<v1::OomKill> oom_kills;
  std::vector<Runaway> runaways;
  NodeCapacity capacity;
};

}  // namespace headroom

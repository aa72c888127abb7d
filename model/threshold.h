// Eviction signals and their thresholds.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "model/spellings.h"

namespace headroom {

enum class Signal {
  kNodefsBytes,
  kNodefsInodes,
  kImagefsBytes,
  kImagefsInodes,
  kContainerfsBytes,
  kContainerfsInodes,
  kMemoryBytes,
  kPodsMemoryBytes,
  kPids,
};
inline constexpr Spellings<Signal, 9> kSignalNames{
    {"nodefs.available", "nodefs.inodesFree", "imagefs.available", "imagefs.inodesFree", "containerfs.available",
     "containerfs.inodesFree", "memory.available", "allocatableMemory.available", "pid.available"}};

// The Node condition that a signal raises.
enum class Pressure { kDisk, kPids, kMemoryUse };
inline constexpr Spellings<Pressure, 3> kPressureNames{{"DiskPressure", "PIDPressure", "MemoryPressure"}};

inline Pressure pressure_of(Signal signal) {
  return signal == Signal::kPids          ? Pressure::kPids
         : signal >= Signal::kMemoryBytes ? Pressure::kMemoryUse
                                          : Pressure::kDisk;
}

// What a pod's status says that the kubelet was short of. Nothing for a pod that passed its own limit, or was refused.
inline std::optional<Pressure> evicted_for(std::string_view reason, std::string_view message) {
  constexpr std::string_view kLow = "The node was low on resource: ";
  if (reason != "Evicted" || !message.starts_with(kLow)) return std::nullopt;
  message.remove_prefix(kLow.size());
  return message.starts_with("memory") ? Pressure::kMemoryUse
         : message.starts_with("pids") ? Pressure::kPids
                                       : Pressure::kDisk;
}

inline bool counts_inodes(Signal signal) {
  return signal == Signal::kNodefsInodes || signal == Signal::kImagefsInodes || signal == Signal::kContainerfsInodes;
}

// A quantity, or a percentage of the capacity.
class Threshold {
 public:
  // Refuses negative amounts and percentages above 100.
  static std::optional<Threshold> parse(std::string_view text);
  // As a threshold, the exact spellings "0%" and "100%" mean none.
  static bool is_switched_off(std::string_view text) { return text == "0%" || text == "100%"; }

  std::int64_t of(std::int64_t capacity) const;

 private:
  std::optional<std::int64_t> amount_;
  float share_ = 0;
};

}  // namespace headroom

// Eviction signals and their thresholds.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace headroom {

inline constexpr std::string_view kMemoryAvailable = "memory.available";
inline constexpr std::string_view kAllocatableMemoryAvailable = "allocatableMemory.available";
inline constexpr std::string_view kPidAvailable = "pid.available";
inline constexpr std::string_view kNodefsAvailable = "nodefs.available";

inline constexpr std::array<std::string_view, 9> kSignalNames{
    kNodefsAvailable,     "nodefs.inodesFree",         "imagefs.available",
    "imagefs.inodesFree", "containerfs.available",     "containerfs.inodesFree",
    kMemoryAvailable,     kAllocatableMemoryAvailable, kPidAvailable};

inline bool is_inode_signal(std::string_view name) { return name.ends_with("fs.inodesFree"); }
inline bool is_disk_signal(std::string_view name) { return name.ends_with("fs.available") || is_inode_signal(name); }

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

// Bytes and inodes together, and the totals that all trees of one tracker share.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <limits>

namespace headroom {

struct DiskAmount {
  std::int64_t bytes = 0;
  std::int64_t inodes = 0;

  DiskAmount operator+(DiskAmount other) const { return {bytes + other.bytes, inodes + other.inodes}; }
  DiskAmount operator-(DiskAmount other) const { return {bytes - other.bytes, inodes - other.inodes}; }
  DiskAmount& operator+=(DiskAmount other) { return *this = *this + other; }
  DiskAmount& operator-=(DiskAmount other) { return *this = *this - other; }
  bool operator==(const DiskAmount&) const = default;
};

struct UsageLedger {
  double now_seconds = 0;
  std::int64_t work = 0;  // ever done; one unit costs about as much as one statx
  DiskAmount found;       // the sum of all changes seen after first scans, to set against statfs
  DiskAmount movement;    // the sum of their sizes, whichever way they went
  bool changed = false;   // something that `usage()` reports
  // When statfs last moved, or a file grew into space that it had been allocated already.
  double written_at_seconds = std::numeric_limits<double>::lowest();

  // What is remembered now.
  std::int64_t entries = 0;
  std::int64_t directories = 0;
  std::int64_t directory_bytes = 0;
  std::int64_t hard_links = 0;
  std::int64_t hot_entries = 0;

  void record(DiskAmount change) {
    found += change;
    movement += {std::abs(change.bytes), std::abs(change.inodes)};
  }

  void record_unwritten_change() {
    changed = true;
    written_at_seconds = now_seconds;
  }
};

}  // namespace headroom

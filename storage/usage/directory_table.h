// The directories of one root, in a flat table so that nothing recurses, whatever the depth.
#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include "storage/usage/amount.h"

namespace headroom {

using DirectoryId = std::uint32_t;
inline constexpr DirectoryId kTopDirectory = 0;
inline constexpr DirectoryId kNoDirectory = std::numeric_limits<DirectoryId>::max();

// Stays safe to use after the directory is removed and its id given to another.
struct DirectoryRef {
  DirectoryId id = kTopDirectory;
  std::uint32_t generation = 0;

  bool operator==(const DirectoryRef&) const = default;
};

struct DirectoryNode {
  std::string name;
  std::uint64_t inode = 0;
  std::int64_t ctime_ns = 0;  // when its last scan began; 0 if that scan cannot be trusted
  DiskAmount own;             // itself and the non-directories in it
  DirectoryId parent = kNoDirectory;
  DirectoryId first_child = kNoDirectory;
  DirectoryId next_sibling = kNoDirectory;
  DirectoryId previous_sibling = kNoDirectory;
  std::uint32_t depth = 0;
  std::uint32_t generation = 0;
  std::uint32_t finished_scan = 0;  // the serial number of the scan that `own` comes from
  std::uint32_t running_scan = 0;   // 0 for none
  bool stale = false;
  bool queued = false;
};

class DirectoryTable {
 public:
  explicit DirectoryTable(UsageLedger& ledger) : ledger_(ledger), nodes_(1) {}
  DirectoryTable(const DirectoryTable&) = delete;
  DirectoryTable& operator=(const DirectoryTable&) = delete;
  ~DirectoryTable() {
    ledger_.directories -= size_;
    ledger_.directory_bytes -= bytes_;
  }

  // `add` invalidates these references.
  DirectoryNode& operator[](DirectoryId id) { return nodes_[id]; }
  const DirectoryNode& operator[](DirectoryId id) const { return nodes_[id]; }

  DirectoryRef ref(DirectoryId id) const { return {id, nodes_[id].generation}; }
  bool holds(DirectoryRef directory) const { return nodes_[directory.id].generation == directory.generation; }

  bool full() const;
  // Even if they have the longest names, and twice as many come.
  bool has_ample_room(std::int64_t directories) const;
  void rename(DirectoryId id, std::string_view name);
  DirectoryId add(DirectoryId parent, std::string_view name, std::uint64_t inode);
  // Removes a directory other than the top one, with all below it, and returns what they held.
  DiskAmount remove(DirectoryId id);

  DirectoryId find_child(DirectoryId parent, std::string_view name) const;
  // The path of an entry below the root. One longer than PATH_MAX begins with "..." in place of its first levels.
  std::string path_of(DirectoryId directory, std::string_view name) const;

 private:
  void release_leaf(DirectoryId id);
  void charge(std::int64_t bytes);

  UsageLedger& ledger_;
  std::vector<DirectoryNode> nodes_;
  DirectoryId first_free_ = kNoDirectory;  // chained by `next_sibling`
  std::int64_t size_ = 0;
  std::int64_t bytes_ = 0;  // of memory
};

}  // namespace headroom

// The files and directories of one root that changed lately or are open for writing, and so are looked at often.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "storage/usage/amount.h"
#include "storage/usage/directory_table.h"
#include "storage/usage/sparse_files.h"

namespace headroom {

struct HotEntry {
  std::uint64_t inode = 0;
  DirectoryRef directory;
  std::string name;        // empty if the entry is the directory itself
  FileExtent extent;       // as it stands in the directory's totals
  std::uint32_t scan = 0;  // the last scan that counted it
  double keep_until_seconds = 0;
  double looked_at_seconds = 0;
  double weight = 1;

  // Records a look that found this much change.
  void record(double now_seconds, std::int64_t change_bytes);
  // When there is not enough budget for all, the highest go first: the fast growers, then the longest unseen.
  double urgency(double now_seconds) const { return weight * (now_seconds - looked_at_seconds); }
};

inline constexpr double kHotSeconds = 120;

class HotSet {
 public:
  explicit HotSet(UsageLedger& ledger) : ledger_(ledger) {}
  HotSet(const HotSet&) = delete;
  HotSet& operator=(const HotSet&) = delete;
  ~HotSet() { ledger_.hot_entries -= std::ssize(entries_); }

  // The pointer is valid until the set changes.
  HotEntry* find(std::uint64_t inode);
  // Does nothing if the inode is present. With no room, it takes the place of an entry that would expire sooner.
  void offer(HotEntry entry);
  void erase(std::uint64_t inode);
  void drop_expired();

  const std::vector<HotEntry>& entries() const { return entries_; }

 private:
  UsageLedger& ledger_;
  std::vector<HotEntry> entries_;  // by inode
};

}  // namespace headroom

// Finds how far qcow2 and sparse files can grow, and keeps the sum and the largest for one root.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "storage/usage/amount.h"
#include "storage/usage/directory_table.h"
#include "storage/usage/file_status.h"
#include "storage/usage/tracker.h"

namespace headroom {

struct FileExtent {
  bool qcow2 = false;
  std::int64_t actual_bytes = 0;
  std::int64_t virtual_bytes = 0;  // 0 for an ordinary file
  std::int64_t unwritten_bytes = 0;

  std::int64_t promised_bytes() const { return std::max<std::int64_t>(0, virtual_bytes - actual_bytes); }
  bool operator==(const FileExtent&) const = default;
};

FileExtent extent_from_status(const FileStatus& status);
// Also reads the header of a file whose name or size makes it a plausible qcow2 image.
FileExtent extent_from_contents(int directory, const char* name, const FileStatus& status, UsageLedger& ledger);

// For a sum that is not negative. It stays between 0 and the largest value.
std::int64_t add_promised_bytes(std::int64_t sum, std::int64_t change);

class SparseFileSet {
 public:
  SparseFileSet(const DirectoryTable& table, UsageLedger& ledger) : table_(table), ledger_(ledger) {}

  // Offers a file to the list of the largest, or brings its entry up to date.
  void note(DirectoryId directory, std::string_view name, const FileExtent& extent);
  void adjust(DirectoryId directory, std::int64_t promised_change_bytes);
  // Sets the directory's sum, and forgets the files that its running scan did not note.
  void finish_scan(DirectoryId directory, std::int64_t promised_bytes);
  void drop_removed_directories();

  void report(RootUsage& usage) const;

 private:
  struct Listed {
    DirectoryRef directory;
    std::uint32_t scan = 0;
    std::string name;
    FileExtent extent;
  };
  struct Sum {
    DirectoryRef directory;
    std::int64_t promised_bytes = 0;
  };

  const DirectoryTable& table_;
  UsageLedger& ledger_;
  std::vector<Listed> largest_;
  std::map<DirectoryId, Sum> sums_;
};

}  // namespace headroom

// Moves among the directories of one root, one level at a time, without being led out of it.
#pragma once

#include <optional>
#include <string>

#include "base/fd.h"
#include "storage/usage/amount.h"
#include "storage/usage/directory_table.h"
#include "storage/usage/file_status.h"

namespace headroom {

// Holds one descriptor, so it must not outlive a step. Each move is checked against the inode in the table: a
// directory that was swapped for a symlink or a mount, or moved elsewhere, is not entered.
class TreeCursor {
 public:
  TreeCursor(const std::string& root_path, const DirectoryTable& table, UsageLedger& ledger)
      : root_path_(root_path), table_(table), ledger_(ledger) {}

  // On failure errno is set, and the cursor rests on the last directory that it could reach, if any.
  bool move_to(DirectoryId target);

  // The status of an entry, never that of a symlink's target.
  std::optional<FileStatus> look_at(DirectoryId directory, const std::string& name);

  DirectoryId position() const { return position_; }  // kNoDirectory until the root is open
  int fd() const { return fd_.get(); }                // O_PATH
  const FileStatus& status() const { return status_; }

 private:
  bool open_root();
  bool step_to(DirectoryId id, const char* name);

  const std::string& root_path_;
  const DirectoryTable& table_;
  UsageLedger& ledger_;
  Fd fd_;
  FileStatus status_;
  DirectoryId position_ = kNoDirectory;
};

}  // namespace headroom

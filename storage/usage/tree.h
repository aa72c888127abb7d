// The usage of one root, and the resumable jobs that bring it up to date.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "storage/usage/amount.h"
#include "storage/usage/cursor.h"
#include "storage/usage/directory_table.h"
#include "storage/usage/file_status.h"
#include "storage/usage/hard_links.h"
#include "storage/usage/hot_set.h"
#include "storage/usage/slow_walk.h"
#include "storage/usage/sparse_files.h"
#include "storage/usage/tracker.h"

namespace headroom {

class UsageTree {
 public:
  enum class Job {
    kWalk,    // scan every directory
    kCheck,   // look at every directory's ctime, and queue those that changed for kRescan
    kRescan,  // scan the queued directories
  };

  // A `slow` tree remembers no directories, so only walks bring it up to date.
  UsageTree(UsageRoot root, UsageLedger& ledger, bool slow);
  UsageTree(const UsageTree&) = delete;
  UsageTree& operator=(const UsageTree&) = delete;
  ~UsageTree() { ledger_.entries -= total_.inodes; }

  // Has no effect on a job that is under way.
  void start(Job job);
  bool busy(Job job) const;
  // Does about this much of the job; more if it resumes so deep that getting there costs more.
  void run(Job job, std::int64_t work);

  const std::vector<HotEntry>& hot_entries() const { return hot_.entries(); }
  void drop_expired_hot_entries() { hot_.drop_expired(); }
  void refresh_hot_entry(std::uint64_t inode);

  // For a file that is open for writing. False if it is not among the hot entries.
  bool keep_hot(std::uint64_t inode);
  // Looks for it under each suffix of the path that its process sees, and makes it hot. If it is not there, checks
  // the directories where it should have been. Overlayfs may show another inode number than the upper directory has,
  // so with `whole_path` the path alone decides.
  bool adopt_open_file(std::span<const std::string_view> path, std::uint64_t inode, bool whole_path);

  void set_owner(const std::string& owner, bool is_layer) {
    root_.owner = owner;
    root_.is_layer = is_layer;
  }

  const UsageRoot& root() const { return root_; }
  std::int64_t entries() const { return total_.inodes; }
  bool walked() const { return walked_; }
  bool overflowed() const { return overflowed_; }  // it has too many directories, and does no more work
  bool slow() const { return slow_; }
  bool shrunk() const { return shrunk_; }  // it is slow, and no longer needs to be
  RootUsage usage() const;

 private:
  struct Scan {
    DirectoryRef directory;
    std::int64_t offset = 0;
    std::int64_t began_ns = 0;
    DiskAmount own;
    std::int64_t promised_bytes = 0;
    std::unordered_multimap<std::uint64_t, DirectoryId> unseen_children;  // by inode
    std::vector<HotEntry> newest_files;
  };

  std::vector<DirectoryRef>& pending(Job job);
  void walk_slowly(std::int64_t work);
  void walk_next(TreeCursor& cursor, std::int64_t work_limit);
  void check_next(TreeCursor& cursor);
  void rescan_next(TreeCursor& cursor, std::int64_t work_limit);
  void push_children(DirectoryId id, std::vector<DirectoryRef>& stack) const;
  bool check(TreeCursor& cursor, DirectoryId id);
  void mark_stale(DirectoryId id);
  bool refresh_hot_file(TreeCursor& cursor, HotEntry& file);
  void update_hot_file(HotEntry& file, const FileExtent& extent);
  bool adopt_file(TreeCursor& cursor, DirectoryId directory, const std::string& name, std::uint64_t inode);

  // In tree_scan.cpp.
  bool scan(TreeCursor& cursor, DirectoryId id, std::int64_t work_limit);  // false if there is more to do
  void scan_single_file();
  Scan& begin_scan(DirectoryId id, const FileStatus& status);
  void count_directory(Scan& scan, const char* name, const FileStatus& status);
  void count_file(Scan& scan, int directory, const char* name, const FileStatus& status);
  void finish_scan(Scan& scan);
  void abandon_scan(DirectoryId id);
  void fail_scan(const TreeCursor& cursor, DirectoryId id, int error);
  FileExtent extent_of(int directory, const char* name, const FileStatus& status);
  double hot_until_seconds(const FileStatus& status, std::int64_t now_ns) const;

  void add_to_total(DiskAmount change);
  void set_own(DirectoryId id, DiskAmount own);
  void set_readable(bool readable);

  UsageRoot root_;
  UsageLedger& ledger_;
  DirectoryTable table_;
  HardLinkClaims links_;
  SparseFileSet sparse_;
  HotSet hot_;
  DiskAmount total_;
  std::vector<DirectoryRef> to_walk_;
  std::vector<DirectoryRef> to_check_;
  std::vector<DirectoryRef> to_rescan_;
  std::map<DirectoryId, Scan> scans_;  // those under way
  std::uint32_t last_scan_ = 0;
  std::uint32_t walk_awaits_scan_ = 0;  // the unfinished scan of the directory that the walk has reached
  bool walked_ = false;
  bool readable_ = true;
  bool overflowed_ = false;
  bool slow_;
  bool shrunk_ = false;
  std::unique_ptr<SlowWalk> slow_walk_;  // the one under way
};

// Deeper entries cost too much to reach each second; walks find their changes.
inline constexpr std::uint32_t kMaxHotDepth = 32;

}  // namespace headroom

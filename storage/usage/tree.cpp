#include "storage/usage/tree.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <utility>

namespace headroom {
namespace {

constexpr double kOpenFileHotSeconds = 600;  // longer than the pause between two searches for open files
constexpr std::int64_t kChangedDirectoryWorthBytes = 1 << 20;
constexpr std::size_t kMaxPausedScans = 8;

}  // namespace

UsageTree::UsageTree(UsageRoot root, UsageLedger& ledger, bool slow)
    : root_(std::move(root)),
      ledger_(ledger),
      table_(ledger),
      links_(table_, ledger),
      sparse_(table_, ledger),
      hot_(ledger),
      slow_(slow) {}

std::vector<DirectoryRef>& UsageTree::pending(Job job) {
  return job == Job::kWalk ? to_walk_ : job == Job::kCheck ? to_check_ : to_rescan_;
}

void UsageTree::start(Job job) {
  if (pending(job).empty()) pending(job).push_back(table_.ref(kTopDirectory));
}

bool UsageTree::busy(Job job) const {
  return !overflowed_ && !(job == Job::kWalk ? to_walk_ : job == Job::kCheck ? to_check_ : to_rescan_).empty();
}

void UsageTree::run(Job job, std::int64_t work) {
  constexpr std::int64_t kWorkPerLevel = 4;  // twice the cost of the descent, so that deep trees stay linear
  if (!busy(job)) return;
  if (slow_) return walk_slowly(work);
  const std::int64_t work_limit = ledger_.work + work + kWorkPerLevel * table_[pending(job).back().id].depth;
  TreeCursor cursor(root_.path, table_, ledger_);
  do {
    if (!table_.holds(pending(job).back())) {
      pending(job).pop_back();
    } else if (job == Job::kWalk) {
      walk_next(cursor, work_limit);
    } else if (job == Job::kCheck) {
      check_next(cursor);
    } else {
      rescan_next(cursor, work_limit);
    }
  } while (busy(job) && ledger_.work < work_limit);

  if (job == Job::kWalk && to_walk_.empty()) {
    links_.drop_lapsed();
    if (!std::exchange(walked_, true)) ledger_.changed = true;
  }
}

void UsageTree::walk_slowly(std::int64_t work) {
  if (!slow_walk_) slow_walk_ = std::make_unique<SlowWalk>(root_.path, ledger_);
  const SlowWalk::State state = slow_walk_->run(work);
  if (state == SlowWalk::State::kUnderWay) return;
  const SlowWalk::Totals totals = std::exchange(slow_walk_, nullptr)->totals();
  set_readable(state == SlowWalk::State::kDone);
  if (readable_) set_own(kTopDirectory, totals.amount);
  sparse_.finish_scan(kTopDirectory, totals.promised_bytes);
  shrunk_ = readable_ && table_.has_ample_room(totals.directories);
  to_walk_.clear();
  if (!std::exchange(walked_, true)) ledger_.changed = true;
}

void UsageTree::walk_next(TreeCursor& cursor, std::int64_t work_limit) {
  const DirectoryId id = to_walk_.back().id;
  // kRescan may have finished the scan meanwhile. Starting over would never get past a large, busy directory.
  const bool scanned = walk_awaits_scan_ != 0 && table_[id].finished_scan >= walk_awaits_scan_;
  walk_awaits_scan_ = 0;
  if (!scanned && !scan(cursor, id, work_limit)) {
    walk_awaits_scan_ = table_[id].running_scan;
    return;
  }
  to_walk_.pop_back();
  push_children(id, to_walk_);
}

void UsageTree::check_next(TreeCursor& cursor) {
  const DirectoryId id = to_check_.back().id;
  to_check_.pop_back();
  check(cursor, id);
  push_children(id, to_check_);
}

void UsageTree::rescan_next(TreeCursor& cursor, std::int64_t work_limit) {
  const DirectoryRef directory = to_rescan_.back();
  to_rescan_.pop_back();
  DirectoryNode& node = table_[directory.id];
  node.queued = false;
  if (!node.stale && node.running_scan == 0) return;
  const bool finished = scan(cursor, directory.id, work_limit);
  if ((finished && !table_[directory.id].stale) || std::exchange(table_[directory.id].queued, true)) return;
  // A large directory lets the others go first.
  to_rescan_.insert(scans_.size() < kMaxPausedScans ? to_rescan_.begin() : to_rescan_.end(), directory);
}

void UsageTree::push_children(DirectoryId id, std::vector<DirectoryRef>& stack) const {
  for (DirectoryId child = table_[id].first_child; child != kNoDirectory; child = table_[child].next_sibling) {
    stack.push_back(table_.ref(child));
  }
}

bool UsageTree::check(TreeCursor& cursor, DirectoryId id) {
  const DirectoryNode& node = table_[id];
  std::optional<FileStatus> status;
  if (id == kTopDirectory) {
    ledger_.work += 2;
    status = status_of_target(AT_FDCWD, root_.path.c_str());
    if (!status && node.inode == 0) return false;  // still missing
  } else {
    status = cursor.look_at(node.parent, node.name);
  }
  const bool present = status && status->inode == node.inode;
  if (present && status->ctime_ns == node.ctime_ns) return false;
  mark_stale(present || id == kTopDirectory ? id : node.parent);
  return true;
}

void UsageTree::mark_stale(DirectoryId id) {
  table_[id].stale = true;
  if (!std::exchange(table_[id].queued, true)) to_rescan_.push_back(table_.ref(id));
}

void UsageTree::refresh_hot_entry(std::uint64_t inode) {
  HotEntry* entry = hot_.find(inode);
  if (entry == nullptr) return;
  TreeCursor cursor(root_.path, table_, ledger_);
  if (overflowed_ || !table_.holds(entry->directory)) {
    hot_.erase(inode);
  } else if (entry->name.empty()) {
    entry->record(ledger_.now_seconds, check(cursor, entry->directory.id) ? kChangedDirectoryWorthBytes : 0);
  } else if (!refresh_hot_file(cursor, *entry)) {
    mark_stale(entry->directory.id);
    hot_.erase(inode);
  }
}

bool UsageTree::refresh_hot_file(TreeCursor& cursor, HotEntry& file) {
  const auto status = cursor.look_at(file.directory.id, file.name);
  if (!status || status->inode != file.inode || !S_ISREG(status->mode)) return false;
  FileExtent extent = extent_from_status(*status);
  if (file.extent.qcow2) {
    // Scans read the header again; between them the virtual size is taken to stay.
    extent.qcow2 = true;
    extent.virtual_bytes = std::max(extent.virtual_bytes, file.extent.virtual_bytes);
  } else if (extent != file.extent && file.name.ends_with(".qcow2")) {
    mark_stale(file.directory.id);  // it may have had no header yet
  }
  update_hot_file(file, extent);
  return true;
}

void UsageTree::update_hot_file(HotEntry& file, const FileExtent& extent) {
  const DirectoryId id = file.directory.id;
  const DiskAmount growth{.bytes = extent.actual_bytes - file.extent.actual_bytes};
  const std::int64_t promised_change = extent.promised_bytes() - file.extent.promised_bytes();
  const std::int64_t written = growth.bytes - (extent.unwritten_bytes - file.extent.unwritten_bytes);
  file.record(ledger_.now_seconds, std::max(std::abs(growth.bytes), std::abs(written)));
  if (extent == file.extent) return;
  if (written != growth.bytes) ledger_.record_unwritten_change();
  file.extent = extent;
  set_own(id, table_[id].own + growth);
  sparse_.adjust(id, promised_change);
  sparse_.note(id, file.name, extent);
  if (file.scan != 0 && file.scan == table_[id].running_scan) {
    Scan& running = scans_.at(id);
    running.own += growth;
    running.promised_bytes = add_promised_bytes(running.promised_bytes, promised_change);
  }
}

bool UsageTree::keep_hot(std::uint64_t inode) {
  HotEntry* entry = hot_.find(inode);
  if (entry != nullptr) entry->keep_until_seconds = ledger_.now_seconds + kOpenFileHotSeconds;
  return entry != nullptr;
}

bool UsageTree::adopt_open_file(std::span<const std::string_view> path, std::uint64_t inode, bool whole_path) {
  if (path.empty() || !walked_ || overflowed_ || slow_ || root_.shape == UsageRoot::Shape::kFile) return false;
  TreeCursor cursor(root_.path, table_, ledger_);
  const std::string name(path.back());
  const std::size_t levels = path.size() - 1;
  const std::size_t last_start = whole_path ? 0 : levels;
  for (std::size_t first = levels - std::min<std::size_t>(levels, kMaxHotDepth); first <= last_start; ++first) {
    DirectoryId directory = kTopDirectory;
    std::size_t level = first;
    for (; level < levels; ++level) {
      const DirectoryId child = table_.find_child(directory, path[level]);
      if (child == kNoDirectory) break;
      directory = child;
    }
    if (level == levels && adopt_file(cursor, directory, name, whole_path ? 0 : inode)) return true;
    // The file may be in a directory too new to be known.
    if (level > first || first == last_start) check(cursor, directory);
  }
  return false;
}

// An `inode` of 0 matches any.
bool UsageTree::adopt_file(TreeCursor& cursor, DirectoryId directory, const std::string& name, std::uint64_t inode) {
  const auto status = cursor.look_at(directory, name);
  if (!status || !S_ISREG(status->mode) || (inode != 0 && status->inode != inode)) return false;
  if (keep_hot(status->inode)) return true;
  // Growth counts from now on. Only a scan can tell how much the file grew before, or whether this name counts.
  if (status->links == 1) {
    hot_.offer({.inode = status->inode,
                .directory = table_.ref(directory),
                .name = name,
                .extent = extent_from_status(*status),
                .keep_until_seconds = ledger_.now_seconds + kOpenFileHotSeconds});
  }
  mark_stale(directory);
  return true;
}

void UsageTree::add_to_total(DiskAmount change) {
  if (change == DiskAmount{}) return;
  total_ += change;
  ledger_.entries += change.inodes;
  if (!walked_) return;
  ledger_.record(change);
  ledger_.changed = true;
}

void UsageTree::set_own(DirectoryId id, DiskAmount own) { add_to_total(own - std::exchange(table_[id].own, own)); }

void UsageTree::set_readable(bool readable) {
  if (std::exchange(readable_, readable) != readable) ledger_.changed = true;
}

RootUsage UsageTree::usage() const {
  RootUsage usage;
  usage.path = root_.path;
  usage.measured = walked_ && readable_ && !overflowed_;
  if (!usage.measured) return usage;
  usage.bytes = std::max<std::int64_t>(0, total_.bytes);
  usage.inodes = total_.inodes;
  for (const HotEntry& entry : hot_.entries()) {
    if (table_.holds(entry.directory)) usage.unwritten_bytes += entry.extent.unwritten_bytes;
  }
  sparse_.report(usage);
  return usage;
}

}  // namespace headroom

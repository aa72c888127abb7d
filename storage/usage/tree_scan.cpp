// The part of UsageTree that lists one directory and counts what is in it.
#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <utility>

#include "storage/usage/tree.h"

namespace headroom {
namespace {

constexpr std::int64_t kListingWork = 4;
constexpr std::size_t kHotFilesPerScan = 8;
// A change in the same clock tick as the one before it may leave the ctime as it was.
constexpr std::int64_t kClockTickNs = 10'000'000;

bool means_absent(int error) { return error == ENOENT || error == ENOTDIR; }

}  // namespace

bool UsageTree::scan(TreeCursor& cursor, DirectoryId id, std::int64_t work_limit) {
  if (root_.shape == UsageRoot::Shape::kFile) {
    scan_single_file();
    return true;
  }
  const Fd directory = cursor.move_to(id) ? open_without_atime(cursor.fd(), ".", O_DIRECTORY) : Fd();
  if (!directory) {
    fail_scan(cursor, id, errno);
    return true;
  }
  ledger_.work += kListingWork;
  if (id == kTopDirectory) {
    set_readable(true);
    if (std::exchange(table_[id].inode, cursor.status().inode) != cursor.status().inode) abandon_scan(id);
  }

  Scan& running = table_[id].running_scan != 0 ? scans_.at(id) : begin_scan(id, cursor.status());
  // Opening a listing in the middle reads ahead, so very short turns would waste most of their work.
  work_limit = std::max(work_limit, ledger_.work + 64);
  DirectoryListing listing(directory.get(), running.offset);
  while (const char* name = listing.next()) {
    ++ledger_.work;
    const auto status = status_of_entry(directory.get(), name);
    if (status && status->device == cursor.status().device) {
      if (!S_ISDIR(status->mode)) {
        count_file(running, directory.get(), name, *status);
      } else if (root_.shape == UsageRoot::Shape::kTree) {
        count_directory(running, name, *status);
      }
    }
    if (ledger_.work >= work_limit || overflowed_) {
      running.offset = listing.offset();
      return false;
    }
  }
  if (listing.failed()) {
    fail_scan(cursor, id, errno);
  } else {
    finish_scan(running);
  }
  return true;
}

void UsageTree::scan_single_file() {
  ledger_.work += 2;
  const auto status = status_of_entry(AT_FDCWD, root_.path.c_str());
  set_readable(status || means_absent(errno));
  DirectoryNode& node = table_[kTopDirectory];
  node.stale = false;
  node.inode = status ? status->inode : 0;
  node.ctime_ns = status && file_clock_ns() - status->ctime_ns > kClockTickNs ? status->ctime_ns : 0;
  set_own(kTopDirectory, status ? DiskAmount{status->bytes, 1} : DiskAmount{});
}

UsageTree::Scan& UsageTree::begin_scan(DirectoryId id, const FileStatus& status) {
  Scan& fresh = scans_[id] = {};
  fresh.directory = table_.ref(id);
  fresh.began_ns = file_clock_ns();
  if (root_.shape == UsageRoot::Shape::kTree && status.inode != 0) fresh.own = {status.bytes, 1};

  DirectoryNode& node = table_[id];
  last_scan_ = std::max<std::uint32_t>(last_scan_ + 1, 1);
  node.running_scan = last_scan_;
  node.stale = false;
  node.ctime_ns = std::abs(fresh.began_ns - status.ctime_ns) > kClockTickNs ? status.ctime_ns : 0;
  for (DirectoryId child = node.first_child; child != kNoDirectory; child = table_[child].next_sibling) {
    fresh.unseen_children.emplace(table_[child].inode, child);
  }
  const double hot_until = hot_until_seconds(status, fresh.began_ns);
  if (hot_until > ledger_.now_seconds && node.depth <= kMaxHotDepth) {
    hot_.offer({.inode = status.inode,
                .directory = fresh.directory,
                .name = {},
                .extent = {},
                .keep_until_seconds = hot_until});
  }
  return fresh;
}

void UsageTree::count_directory(Scan& scan, const char* name, const FileStatus& status) {
  DirectoryId child = kNoDirectory;
  if (const auto known = scan.unseen_children.find(status.inode); known != scan.unseen_children.end()) {
    child = known->second;
    scan.unseen_children.erase(known);
    table_.rename(child, name);
    overflowed_ = overflowed_ || table_.full();
  } else if (table_.full()) {
    overflowed_ = true;
    ledger_.changed = true;
    return;
  } else {
    child = table_.add(scan.directory.id, name, status.inode);
    set_own(child, {status.bytes, 1});
  }
  if (walked_ && table_[child].ctime_ns != status.ctime_ns) mark_stale(child);
}

void UsageTree::count_file(Scan& scan, int directory, const char* name, const FileStatus& status) {
  const DirectoryId id = scan.directory.id;
  if (status.links > 1 && root_.shape == UsageRoot::Shape::kTree && !links_.claim(status.inode, id)) return;
  const FileExtent extent = extent_of(directory, name, status);

  HotEntry* hot = hot_.find(status.inode);
  if (hot != nullptr && (hot->directory != scan.directory || hot->name != name)) {
    // The file was renamed, or its inode number was used again.
    if (hot->directory != scan.directory && table_.holds(hot->directory)) mark_stale(hot->directory.id);
    hot_.erase(status.inode);
    hot = nullptr;
  }
  if (hot != nullptr) {
    update_hot_file(*hot, extent);
    hot->scan = table_[id].running_scan;
  }
  scan.own += {status.bytes, 1};
  if (extent.promised_bytes() > 0) {
    scan.promised_bytes = add_promised_bytes(scan.promised_bytes, extent.promised_bytes());
    sparse_.note(id, name, extent);
  }

  const double hot_until = hot_until_seconds(status, scan.began_ns);
  if (hot != nullptr || hot_until <= ledger_.now_seconds || !S_ISREG(status.mode) || table_[id].depth > kMaxHotDepth) {
    return;
  }
  auto& newest = scan.newest_files;
  if (newest.size() == kHotFilesPerScan) {
    const auto oldest = std::ranges::min_element(newest, {}, &HotEntry::keep_until_seconds);
    if (oldest->keep_until_seconds >= hot_until) return;
    newest.erase(oldest);
  }
  newest.push_back({.inode = status.inode,
                    .directory = scan.directory,
                    .name = name,
                    .extent = extent,
                    .keep_until_seconds = hot_until});
}

void UsageTree::finish_scan(Scan& scan) {
  const DirectoryId id = scan.directory.id;
  for (const auto& [inode, child] : scan.unseen_children) add_to_total(DiskAmount{} - table_.remove(child));
  if (!scan.unseen_children.empty()) {
    sparse_.drop_removed_directories();
    std::erase_if(scans_, [this](const auto& entry) { return !table_.holds(entry.second.directory); });
  }
  set_own(id, scan.own);
  sparse_.finish_scan(id, scan.promised_bytes);
  for (HotEntry& file : scan.newest_files) hot_.offer(std::move(file));
  table_[id].finished_scan = std::exchange(table_[id].running_scan, 0);
  scans_.erase(id);
}

void UsageTree::abandon_scan(DirectoryId id) {
  scans_.erase(id);
  DirectoryNode& node = table_[id];
  node.running_scan = 0;
  node.ctime_ns = 0;
  node.stale = false;
}

void UsageTree::fail_scan(const TreeCursor& cursor, DirectoryId id, int error) {
  abandon_scan(id);
  const bool root_open = cursor.position() != kNoDirectory;
  if (id == kTopDirectory) {
    set_readable(means_absent(error));
    if (!means_absent(error)) return;
    table_[id].inode = 0;
    finish_scan(begin_scan(id, FileStatus{}));
  } else if (means_absent(error)) {
    mark_stale(root_open && cursor.position() != id ? cursor.position() : table_[id].parent);
  } else if (error == EACCES && cursor.position() == id) {
    finish_scan(begin_scan(id, cursor.status()));  // it counts as empty, as it does for du
  }
  // Any other failure leaves the old figures, and the next check or walk tries again.
}

FileExtent UsageTree::extent_of(int directory, const char* name, const FileStatus& status) {
  if (root_.shape != UsageRoot::Shape::kTree) return extent_from_status(status);  // logs are not disk images
  return extent_from_contents(directory, name, status, ledger_);
}

double UsageTree::hot_until_seconds(const FileStatus& status, std::int64_t now_ns) const {
  return ledger_.now_seconds + kHotSeconds - std::abs(static_cast<double>(now_ns - status.ctime_ns)) / 1e9;
}

}  // namespace headroom

#include "storage/usage/open_files.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>

namespace headroom {
namespace {

constexpr std::string_view kDeletedSuffix = " (deleted)";
constexpr std::int64_t kListProcessWork = 8;  // the caller reads a cgroup file for about every process
constexpr std::int64_t kOpenProcessWork = 6;
constexpr std::int64_t kDescriptorWork = 2;
constexpr std::size_t kDeletedPerOwner = 1024;
constexpr std::size_t kDeletedPerTracker = 8192;
constexpr std::int64_t kLargeDeletedBytes = 1 << 20;  // may go past the limits, up to twice
constexpr std::size_t kDeletedPathBytes = 512;
constexpr std::size_t kGrowingDeletedFiles = 32;
constexpr double kGrowingDeletedSeconds = 30;

bool means_denied(int error) { return error == EACCES || error == EPERM; }

}  // namespace

void OpenFileSearch::start(std::vector<OwnedProcess> processes, std::uint64_t device) {
  processes_ = std::move(processes);
  std::ranges::reverse(processes_);
  device_ = device;
  offset_ = inspected_ = denied_ = 0;
  ledger_.work += kListProcessWork * (1 + std::ssize(processes_));
}

bool OpenFileSearch::run(std::int64_t work) {
  const std::int64_t work_limit = ledger_.work + work;
  for (; !processes_.empty(); processes_.pop_back()) {
    if (ledger_.work >= work_limit || !search_process(processes_.back(), work_limit)) return false;
    offset_ = 0;
  }
  finish();
  return true;
}

bool OpenFileSearch::search_process(const OwnedProcess& process, std::int64_t work_limit) {
  ledger_.work += kOpenProcessWork;
  const Fd descriptors(::open((process_path(process.pid) + "/fd").c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!descriptors) {
    if (errno != ENOENT && errno != ESRCH) ++denied_;
    return true;
  }
  DirectoryListing listing(descriptors.get(), offset_);
  while (const char* descriptor = listing.next()) {
    if (!inspect(process, descriptors.get(), descriptor)) {
      ++denied_;
      return true;
    }
    offset_ = listing.offset();
    if (ledger_.work >= work_limit) return false;
  }
  ++inspected_;
  return true;
}

// False if the process may not be inspected.
bool OpenFileSearch::inspect(const OwnedProcess& process, int descriptors, const char* descriptor) {
  ledger_.work += kDescriptorWork;
  std::array<char, PATH_MAX> buffer;
  const ssize_t length = ::readlinkat(descriptors, descriptor, buffer.data(), buffer.size());
  if (length < 0 && errno != ENAMETOOLONG) return !means_denied(errno);
  // A path too long to show must not hide a deleted file.
  std::string_view path = length < 0 ? "/..." : std::string_view(buffer.data(), static_cast<std::size_t>(length));
  if (!path.starts_with('/') || path == "/dev/null") return true;  // a socket, a pipe or the like

  if (length >= 0 && !path.ends_with(kDeletedSuffix)) {
    ++ledger_.work;
    const auto link = status_of_entry(descriptors, descriptor);  // its mode mirrors the descriptor's
    if (!link || (link->mode & S_IWUSR) == 0) return true;
  }
  ++ledger_.work;
  const auto file = status_of_target(descriptors, descriptor);
  if (!file || !S_ISREG(file->mode)) return true;
  const bool in_layer = file->device != device_;
  if (in_layer && !on_overlay_root(process, *file)) return true;

  if (file->links > 0) {
    callbacks_.on_file(process.owner, {.path = path, .inode = file->inode, .in_layer = in_layer});
  } else {
    if (path.ends_with(kDeletedSuffix)) path.remove_suffix(kDeletedSuffix.size());
    const std::size_t known = deleted_.size();
    note_deleted(process, descriptor, path, *file);
    if (deleted_.size() == known) return true;
    callbacks_.on_file(process.owner, {.path = path, .inode = file->inode, .in_layer = in_layer, .deleted = true});
  }
  return true;
}

bool OpenFileSearch::on_overlay_root(const OwnedProcess& process, const FileStatus& file) {
  if (!callbacks_.has_layer(process.owner)) return false;
  ledger_.work += 2;
  const std::string root_path = process_path(process.pid) + "/root";
  const auto root = status_of_target(AT_FDCWD, root_path.c_str());
  // With layers on several filesystems, an overlay's files show other devices than its directories do.
  if (!root || (root->device != file.device && (file.mount_id == 0 || root->mount_id != file.mount_id))) return false;
  ledger_.work += 2;
  struct statfs filesystem {};
  return ::statfs(root_path.c_str(), &filesystem) == 0 && filesystem.f_type == OVERLAYFS_SUPER_MAGIC;
}

void OpenFileSearch::note_deleted(const OwnedProcess& process, const char* descriptor, std::string_view path,
                                  const FileStatus& file) {
  const FileKey key{file.device, file.inode};
  auto entry = deleted_.find(key);
  if (entry == deleted_.end()) {
    const std::size_t factor = file.bytes >= kLargeDeletedBytes ? 2 : 1;
    std::size_t& count = deleted_per_owner_[process.owner];
    if (count >= factor * kDeletedPerOwner || deleted_.size() >= factor * kDeletedPerTracker) return;
    ++count;
    entry = deleted_.try_emplace(key).first;
    entry->second.held = false;
  } else if (entry->second.held && entry->second.search == searches_ + 1) {
    return;  // the first holder keeps it
  }
  DeletedFile& deleted = entry->second;
  path = path.substr(0, kDeletedPathBytes);
  if (deleted.owner != process.owner || deleted.pid != process.pid || deleted.path != path) ledger_.changed = true;
  deleted.owner = process.owner;
  deleted.pid = process.pid;
  deleted.descriptor = descriptor;
  deleted.path = path;
  deleted.search = searches_ + 1;
  set_state(deleted, file);
}

void OpenFileSearch::set_state(DeletedFile& file, const std::optional<FileStatus>& held) {
  const FileStatus status = held.value_or(FileStatus());
  const DiskAmount change = DiskAmount{status.bytes, held ? 1 : 0} - DiskAmount{file.bytes, file.held ? 1 : 0};
  if (change == DiskAmount{} && status.unwritten_bytes() == file.unwritten_bytes) return;
  file.held = held.has_value();
  file.bytes = status.bytes;
  if (std::exchange(file.unwritten_bytes, status.unwritten_bytes()) != status.unwritten_bytes())
    ledger_.record_unwritten_change();
  file.grew_at_seconds = ledger_.now_seconds;
  if (searched()) ledger_.record(change);
  ledger_.changed = true;
}

void OpenFileSearch::finish() {
  deleted_per_owner_.clear();
  for (auto entry = deleted_.begin(); entry != deleted_.end();) {
    DeletedFile& file = entry->second;
    if (file.search != searches_ + 1) set_state(file, std::nullopt);
    if (file.held) ++deleted_per_owner_[file.owner];
    entry = file.held ? std::next(entry) : deleted_.erase(entry);
  }
  ++searches_;
  // A security module may shield a few processes; without the capability, most are refused.
  const bool known = (denied_ == 0 || inspected_ > denied_) && status_of_target(AT_FDCWD, proc_path_.c_str());
  if (std::exchange(known_, known) != known) ledger_.changed = true;
}

bool OpenFileSearch::refresh_deleted(std::size_t others) {
  std::vector<std::pair<const FileKey, DeletedFile>*> growing;
  for (auto& entry : deleted_) {
    if (ledger_.now_seconds - entry.second.grew_at_seconds < kGrowingDeletedSeconds) growing.push_back(&entry);
  }
  if (growing.size() > kGrowingDeletedFiles) {
    std::ranges::nth_element(growing, growing.begin() + kGrowingDeletedFiles, std::greater{},
                             [](const auto* entry) { return entry->second.bytes; });
    growing.resize(kGrowingDeletedFiles);
  }
  bool all_held = true;
  for (auto* entry : growing) all_held &= refresh(entry->first, entry->second);
  if (growing.size() == deleted_.size()) return all_held;

  auto entry = deleted_.upper_bound(last_refreshed_);
  for (std::size_t left = std::min(others, deleted_.size()); left > 0; --left, ++entry) {
    if (entry == deleted_.end()) entry = deleted_.begin();
    all_held &= refresh(entry->first, entry->second);
    last_refreshed_ = entry->first;
  }
  return all_held;
}

bool OpenFileSearch::refresh(const FileKey& key, DeletedFile& file) {
  if (!file.held) return true;
  ledger_.work += 3;
  const auto status = status_of_target(AT_FDCWD, (process_path(file.pid) + "/fd/" + file.descriptor).c_str());
  const bool held = status && FileKey{status->device, status->inode} == key && status->links == 0;
  set_state(file, held ? status : std::nullopt);
  return held;
}

void OpenFileSearch::report(TrackedUsage& usage) const {
  struct Total {
    DiskAmount amount;
    std::int64_t unwritten_bytes = 0;
    const DeletedFile* largest = nullptr;
  };
  std::map<std::string_view, Total> totals;
  for (const auto& [key, file] : deleted_) {
    if (!file.held) continue;
    Total& total = totals[file.owner];
    total.amount += {file.bytes, 1};
    total.unwritten_bytes += file.unwritten_bytes;
    if (total.largest == nullptr || file.bytes > total.largest->bytes) total.largest = &file;
  }
  for (const auto& [owner, total] : totals) {
    usage.deleted.push_back({.owner = std::string(owner),
                             .bytes = total.amount.bytes,
                             .inodes = total.amount.inodes,
                             .unwritten_bytes = total.unwritten_bytes,
                             .largest_pid = total.largest->pid,
                             .largest_path = total.largest->path});
  }
  usage.deleted_known = known_;
}

}  // namespace headroom

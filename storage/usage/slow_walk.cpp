#include "storage/usage/slow_walk.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>

#include "storage/usage/sparse_files.h"

namespace headroom {
namespace {

constexpr std::size_t kMostLevels = 4096;
constexpr std::size_t kMostLinkedFiles = 20'000;

}  // namespace

// Not a directory that was swapped for a symlink or a mount, or moved here.
Fd SlowWalk::open_level(int parent, const char* name, std::uint64_t inode) {
  ledger_.work += 3;
  const Fd place(::openat(parent, name, O_PATH | O_NOFOLLOW | O_CLOEXEC));
  const auto status = place ? status_of_descriptor(place.get()) : std::nullopt;
  const bool same = status && S_ISDIR(status->mode) && status->device == device_ && status->inode == inode;
  return same ? open_without_atime(place.get(), ".", O_DIRECTORY) : Fd();
}

// Levels that have gone are dropped.
Fd SlowWalk::resume() {
  Fd directory = open_without_atime(AT_FDCWD, root_.c_str(), O_DIRECTORY);
  const auto status = directory ? status_of_descriptor(directory.get()) : std::nullopt;
  if (!status) return {};
  if (path_.empty()) {
    device_ = status->device;
    path_.push_back({"", status->inode});
    count(directory.get(), ".", *status);
  }
  for (std::size_t level = 1; level < path_.size(); ++level) {
    Fd next = open_level(directory.get(), path_[level].name.c_str(), path_[level].inode);
    if (next) {
      directory = std::move(next);
    } else {
      path_.resize(level);
    }
  }
  return directory;
}

void SlowWalk::count(int directory, const char* name, const FileStatus& status) {
  if (S_ISDIR(status.mode)) {
    ++totals_.directories;
  } else {
    if (status.links > 1 && linked_.contains(status.inode)) return;
    if (status.links > 1 && linked_.size() < kMostLinkedFiles) linked_.insert(status.inode);
    totals_.promised_bytes = add_promised_bytes(
        totals_.promised_bytes, extent_from_contents(directory, name, status, ledger_).promised_bytes());
  }
  totals_.amount += {status.bytes, 1};
}

// True at the end of the listing. Otherwise the work is used up, or `directory` is now one level down.
bool SlowWalk::list(Fd& directory, std::int64_t work_limit) {
  DirectoryListing listing(directory.get(), path_.back().offset);
  while (const char* name = listing.next()) {
    ++ledger_.work;
    path_.back().offset = listing.offset();
    const auto status = status_of_entry(directory.get(), name);
    if (status && status->device == device_ && (!visit_ || visit_(*this, name, *status))) {
      if (!visit_) count(directory.get(), name, *status);
      if (Fd below = S_ISDIR(status->mode) ? open_level(directory.get(), name, status->inode) : Fd()) {
        path_.push_back({name, status->inode});
        directory = std::move(below);
        return false;
      }
    }
    if (ledger_.work >= work_limit) return false;
  }
  return true;
}

std::string SlowWalk::place(std::size_t levels) const {
  std::string text;
  for (std::size_t level = 1; level < path_.size() && level <= levels; ++level) text += "/" + path_[level].name;
  return text;
}

SlowWalk::State SlowWalk::run(std::int64_t work) {
  Fd directory = resume();
  if (!directory) return errno == ENOENT && path_.empty() ? State::kDone : State::kFailed;
  // At least as much as it took to get here, so that deep trees stay linear.
  const std::int64_t work_limit = ledger_.work + work + 4 * std::ssize(path_);
  while (ledger_.work < work_limit) {
    if (path_.size() > kMostLevels) return State::kFailed;
    if (!list(directory, work_limit)) continue;
    path_.pop_back();
    if (path_.empty()) return State::kDone;
    directory = open_level(directory.get(), "..", path_.back().inode);
    if (!directory) break;
  }
  return State::kUnderWay;
}

}  // namespace headroom

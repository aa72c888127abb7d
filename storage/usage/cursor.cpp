#include "storage/usage/cursor.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>
#include <utility>
#include <vector>

namespace headroom {

bool TreeCursor::move_to(DirectoryId target) {
  constexpr std::size_t kTableLevelsPerWork = 64;
  if (position_ == kNoDirectory && !open_root()) return false;

  std::vector<DirectoryId> descent;
  for (DirectoryId ancestor = target; ancestor != position_;) {
    if (table_[ancestor].depth > table_[position_].depth) {
      descent.push_back(ancestor);
      ancestor = table_[ancestor].parent;
    } else if (ancestor == kTopDirectory || !step_to(table_[position_].parent, "..")) {
      if (!open_root()) return false;
    }
  }
  ledger_.work += static_cast<std::int64_t>(descent.size() / kTableLevelsPerWork);
  for (; !descent.empty(); descent.pop_back()) {
    if (!step_to(descent.back(), table_[descent.back()].name.c_str())) return false;
  }
  return true;
}

std::optional<FileStatus> TreeCursor::look_at(DirectoryId directory, const std::string& name) {
  ++ledger_.work;
  if (directory == kTopDirectory && position_ == kNoDirectory) {
    // The root's own path is trusted, so one call does for the commonest case: a container's log.
    ++ledger_.work;
    return status_of_entry(AT_FDCWD, (root_path_ + '/' + name).c_str());
  }
  if (!move_to(directory)) return std::nullopt;
  return status_of_entry(fd(), name.c_str());
}

bool TreeCursor::open_root() {
  ledger_.work += 3;
  position_ = kNoDirectory;
  fd_ = Fd(::open(root_path_.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
  const auto status = fd_ ? status_of_descriptor(fd()) : std::nullopt;
  if (!status) return false;
  status_ = *status;
  position_ = kTopDirectory;
  return true;
}

bool TreeCursor::step_to(DirectoryId id, const char* name) {
  ledger_.work += 2;
  // O_PATH asks nothing of a filesystem mounted here, which may hang; O_DIRECTORY would trigger an automount.
  Fd next(::openat(fd(), name, O_PATH | O_NOFOLLOW | O_CLOEXEC));
  const auto status = next ? status_of_descriptor(next.get()) : std::nullopt;
  if (!status) return false;
  if (!S_ISDIR(status->mode) || status->device != status_.device || status->inode != table_[id].inode) {
    errno = ENOENT;
    return false;
  }
  fd_ = std::move(next);
  status_ = *status;
  position_ = id;
  return true;
}

}  // namespace headroom

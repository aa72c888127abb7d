// The system calls that look at files, in forms that neither wait for a remote server nor trigger an automount.
#pragma once

#include <dirent.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "base/fd.h"

namespace headroom {

struct FileStatus {
  std::uint64_t device = 0;
  std::uint64_t inode = 0;
  std::uint64_t mount_id = 0;  // 0 before Linux 5.8
  std::uint32_t mode = 0;
  std::uint32_t links = 0;
  std::int64_t bytes = 0;  // allocated
  std::int64_t size_bytes = 0;
  std::int64_t ctime_ns = 0;  // moves whenever mtime does, and the file's owner cannot set it back
  std::int64_t birth_ns = 0;  // 0 where the filesystem does not keep it

  // Allocated past the end. Less than a MiB is only rounding and metadata.
  std::int64_t unwritten_bytes() const { return bytes - size_bytes >= 1 << 20 ? bytes - size_bytes : 0; }
};

// The functions below leave errno set when they fail.
std::optional<FileStatus> status_of_entry(int directory, const char* name);   // of a symlink itself
std::optional<FileStatus> status_of_target(int directory, const char* name);  // follows a symlink
std::optional<FileStatus> status_of_descriptor(int fd);

// Opens for reading, and leaves the access time alone where that is allowed.
Fd open_without_atime(int directory, const char* name, int flags);

// The clock that file times come from.
std::int64_t file_clock_ns();

// Lists a directory. `offset()` lets another reader, on another descriptor, go on from the same place.
class DirectoryListing {
 public:
  DirectoryListing(int fd, std::int64_t offset);

  // The next name other than "." and "..", valid until the next call; null at the end or on failure.
  const char* next();
  std::int64_t offset() const { return offset_; }
  bool failed() const { return failed_; }

 private:
  int fd_;
  std::int64_t offset_;
  bool failed_ = false;
  std::size_t position_ = 0;
  std::size_t filled_ = 0;
  alignas(dirent64) std::array<char, 4096> buffer_;
};

}  // namespace headroom

#include "storage/usage/file_status.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <ctime>
#include <string_view>

namespace headroom {
namespace {

constexpr std::int64_t kNanosecondsPerSecond = 1'000'000'000;

std::optional<FileStatus> status_with_flags(int directory, const char* name, int flags) {
  // A foreign filesystem can report anything; these bounds keep the arithmetic defined.
  constexpr std::uint64_t kMaxBlocks = std::uint64_t{1} << 41;
  constexpr std::int64_t kMaxSeconds = 9'000'000'000;
  constexpr unsigned kFields = STATX_TYPE | STATX_MODE | STATX_NLINK | STATX_INO | STATX_SIZE | STATX_BLOCKS |
                               STATX_CTIME | STATX_BTIME | STATX_MNT_ID;
  struct statx raw;
  if (::statx(directory, name, flags | AT_STATX_DONT_SYNC | AT_NO_AUTOMOUNT, kFields, &raw) != 0) return std::nullopt;
  return FileStatus{
      .device = makedev(raw.stx_dev_major, raw.stx_dev_minor),
      .inode = raw.stx_ino,
      .mount_id = (raw.stx_mask & STATX_MNT_ID) != 0 ? raw.stx_mnt_id : 0,
      .mode = raw.stx_mode,
      .links = raw.stx_nlink,
      .bytes = static_cast<std::int64_t>(std::min<std::uint64_t>(raw.stx_blocks, kMaxBlocks)) * 512,
      .size_bytes = static_cast<std::int64_t>(std::min<std::uint64_t>(raw.stx_size, INT64_MAX)),
      .ctime_ns = std::clamp<std::int64_t>(raw.stx_ctime.tv_sec, 1, kMaxSeconds) * kNanosecondsPerSecond +
                  raw.stx_ctime.tv_nsec,
      .birth_ns = (raw.stx_mask & STATX_BTIME) == 0
                      ? 0
                      : std::clamp<std::int64_t>(raw.stx_btime.tv_sec, 1, kMaxSeconds) * kNanosecondsPerSecond +
                            raw.stx_btime.tv_nsec,
  };
}

}  // namespace

std::optional<FileStatus> status_of_entry(int directory, const char* name) {
  return status_with_flags(directory, name, AT_SYMLINK_NOFOLLOW);
}

std::optional<FileStatus> status_of_target(int directory, const char* name) {
  return status_with_flags(directory, name, 0);
}

std::optional<FileStatus> status_of_descriptor(int fd) { return status_with_flags(fd, "", AT_EMPTY_PATH); }

Fd open_without_atime(int directory, const char* name, int flags) {
  const int fd = ::openat(directory, name, flags | O_RDONLY | O_CLOEXEC | O_NOATIME);
  if (fd >= 0 || errno != EPERM) return Fd(fd);
  return Fd(::openat(directory, name, flags | O_RDONLY | O_CLOEXEC));
}

std::int64_t file_clock_ns() {
  timespec now{};
  ::clock_gettime(CLOCK_REALTIME_COARSE, &now);
  return now.tv_sec * kNanosecondsPerSecond + now.tv_nsec;
}

DirectoryListing::DirectoryListing(int fd, std::int64_t offset) : fd_(fd), offset_(offset) {
  failed_ = offset != 0 && ::lseek(fd, offset, SEEK_SET) < 0;
}

const char* DirectoryListing::next() {
  while (!failed_) {
    if (position_ == filled_) {
      const auto count = ::syscall(SYS_getdents64, fd_, buffer_.data(), buffer_.size());
      failed_ = count < 0;
      if (count <= 0) break;
      position_ = 0;
      filled_ = static_cast<std::size_t>(count);
    }
    const char* record = buffer_.data() + position_;
    const auto* entry = reinterpret_cast<const dirent64*>(record);
    position_ += entry->d_reclen;
    offset_ = entry->d_off;
    const char* name = record + offsetof(dirent64, d_name);
    if (const std::string_view text = name; text != "." && text != "..") return name;
  }
  return nullptr;
}

}  // namespace headroom

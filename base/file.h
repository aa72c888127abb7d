// Reading and writing whole files, within limits.
#pragma once

#include <fcntl.h>

#include <cstddef>
#include <string>
#include <vector>

#include "base/fd.h"
#include "base/result.h"

namespace headroom {

inline constexpr std::size_t kMaxFileBytes = std::size_t{16} << 20;
inline constexpr std::size_t kMaxListBytes = std::size_t{256} << 20;  // lists of objects, and captures

// From errno. ENOENT and its like give an `absent` error.
Error system_error(std::string_view what);

// A relative path starts from `directory`. Never waits for a FIFO's writer.
Result<std::string> read_file(const std::string& path, std::size_t most = kMaxFileBytes, int directory = AT_FDCWD);
// A file that a user named, as normalized text. It may be a pipe, or "-" for standard input.
Result<std::string> read_user_file(const std::string& path, std::size_t most = kMaxFileBytes);
// Either the old content or the new survives a crash.
Status write_atomically(const std::string& path, std::string_view content, unsigned mode = 0600);

bool path_exists(const std::string& path);
bool is_directory(const std::string& path);
std::string parent_path(std::string_view path);
// Whether `path` is `directory` or lies below it.
bool path_within(std::string_view path, std::string_view directory);

// An open directory: reads relative to it cannot land in another one that took its name.
class Directory {
 public:
  static Result<Directory> open(const std::string& path, int parent = AT_FDCWD);

  Result<Directory> child(const std::string& name) const { return open(name, fd_.get()); }
  Result<std::string> read(const std::string& name) const { return read_file(name, kMaxFileBytes, fd_.get()); }
  // Sorted.
  std::vector<std::string> subdirectories() const { return list(true); }
  std::vector<std::string> files() const { return list(false); }
  int fd() const { return fd_.get(); }

 private:
  explicit Directory(Fd fd) : fd_(std::move(fd)) {}
  std::vector<std::string> list(bool directories) const;

  Fd fd_;
};

}  // namespace headroom

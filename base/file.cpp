#include "base/file.h"

#include <dirent.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <system_error>

#include "base/text.h"
#include "base/units.h"

namespace headroom {
namespace {

Result<std::string> read_to_end(int fd, const std::string& path, std::size_t most) {
  const auto too_large = [&] {
    return failure("{}: larger than the limit of {}", printable(path), format_bytes(static_cast<std::int64_t>(most)));
  };
  std::string content;
  std::array<char, 16384> buffer;
  while (true) {
    const ssize_t size = ::read(fd, buffer.data(), buffer.size());
    if (size < 0 && errno == EINTR) continue;
    if (size < 0) return system_error(path);
    if (size == 0) return content;
    // Most files end within one buffer, and are not worth the question.
    if (struct stat info{}; content.empty() && size == std::ssize(buffer) && ::fstat(fd, &info) == 0) {
      if (std::cmp_greater(info.st_size, most)) return too_large();
      content.reserve(static_cast<std::size_t>(info.st_size));
    }
    content.append(buffer.data(), static_cast<std::size_t>(size));
    if (content.size() > most) return too_large();
  }
}

Status write_and_sync(const std::string& path, std::string_view content, unsigned mode) {
  ::unlink(path.c_str());  // what an interrupted write left
  const Fd fd(::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode));
  if (!fd) return system_error(path);
  while (!content.empty()) {
    const ssize_t size = ::write(fd.get(), content.data(), content.size());
    if (size < 0 && errno != EINTR) return system_error(path);
    content.remove_prefix(static_cast<std::size_t>(std::max<ssize_t>(size, 0)));
  }
  if (::fsync(fd.get()) != 0) return system_error(path);
  return {};
}

}  // namespace

Error system_error(std::string_view what) {
  const int code = errno;
  return {fmt::format("{}: {}", printable(what), std::generic_category().message(code)),
          code == ENOENT || code == ENOTDIR || code == ENODEV || code == ESRCH};
}

Result<std::string> read_file(const std::string& path, std::size_t most, int directory) {
  const Fd fd(::openat(directory, path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
  if (!fd) return system_error(path);
  return read_to_end(fd.get(), path, most);
}

Result<std::string> read_user_file(const std::string& path, std::size_t most) {
  const Fd fd(path == "-" ? ::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : ::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!fd) return system_error(path);
  auto bytes = read_to_end(fd.get(), path, most);
  if (!bytes) return bytes.error();
  return normalize_text(*std::move(bytes));
}

Status write_atomically(const std::string& path, std::string_view content, unsigned mode) {
  const std::string temporary = path + ".headroom-new";
  Status status = write_and_sync(temporary, content, mode);
  if (status && std::rename(temporary.c_str(), path.c_str()) != 0) status = system_error(path);
  if (!status) ::unlink(temporary.c_str());
  return status;
}

bool path_exists(const std::string& path) {
  struct stat info {};
  return ::stat(path.c_str(), &info) == 0;
}

bool is_directory(const std::string& path) {
  struct stat info {};
  return ::stat(path.c_str(), &info) == 0 && S_ISDIR(info.st_mode);
}

std::string parent_path(std::string_view path) {
  const auto slash = path.rfind('/');
  if (slash == std::string_view::npos) return ".";
  return std::string(path.substr(0, std::max<std::size_t>(slash, 1)));
}

bool path_within(std::string_view path, std::string_view directory) {
  if (directory.ends_with('/')) directory.remove_suffix(1);
  return path.starts_with(directory) && (path.size() == directory.size() || path[directory.size()] == '/');
}

Result<Directory> Directory::open(const std::string& path, int parent) {
  Fd fd(::openat(parent, path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!fd) return system_error(path);
  return Directory(std::move(fd));
}

std::vector<std::string> Directory::list(bool directories) const {
  std::vector<std::string> names;
  alignas(dirent64) std::array<char, 16384> buffer;
  ::lseek(fd_.get(), 0, SEEK_SET);
  for (ssize_t size = 0; (size = ::getdents64(fd_.get(), buffer.data(), buffer.size())) > 0;) {
    for (ssize_t at = 0; at < size;) {
      const auto* entry = reinterpret_cast<const dirent64*>(buffer.data() + at);
      at += entry->d_reclen;
      const std::string_view name = entry->d_name;
      bool directory = entry->d_type == DT_DIR;
      if (struct stat info{}; entry->d_type == DT_UNKNOWN) {
        directory = ::fstatat(fd_.get(), entry->d_name, &info, AT_SYMLINK_NOFOLLOW) == 0 && S_ISDIR(info.st_mode);
      }
      if (directory == directories && name != "." && name != "..") names.emplace_back(name);
    }
  }
  std::ranges::sort(names);
  return names;
}

}  // namespace headroom

#include "bundle/files.h"

#include <archive.h>
#include <archive_entry.h>

#include <algorithm>
#include <filesystem>
#include <memory>

#include "base/file.h"
#include "base/text.h"
#include "base/units.h"

namespace headroom {
namespace {

using Archive = std::unique_ptr<archive, decltype(&archive_read_free)>;

Archive new_archive() {
  Archive reader(archive_read_new(), &archive_read_free);
  archive_read_support_filter_gzip(reader.get());
  archive_read_support_filter_xz(reader.get());
  archive_read_support_format_tar(reader.get());
  archive_read_support_format_zip(reader.get());
  return reader;
}

Error damage_of(archive* reader) {
  const char* why = archive_error_string(reader);
  return failure("the archive is damaged or cut short: {}", printable(why != nullptr ? why : "no cause is given"));
}

Error too_many(FileLimits limits) { return failure("it has more than {} entries", limits.entries); }

Result<std::string> read_entry(archive* reader) {
  std::string text;
  std::array<char, 1 << 16> piece{};
  while (text.size() <= kMaxListBytes) {
    const la_ssize_t size = archive_read_data(reader, piece.data(), piece.size());
    if (size < 0) return damage_of(reader);
    if (size == 0) return text;
    text.append(piece.data(), static_cast<std::size_t>(size));
  }
  return failure("it is larger than {}", format_bytes(kMaxListBytes));
}

Status walk_archive(archive* reader, FileLimits limits, const FileVisitor& visit) {
  std::int64_t bytes = 0;
  for (std::int64_t entries = 1;; ++entries) {
    archive_entry* entry = nullptr;
    const int status = archive_read_next_header(reader, &entry);
    if (status == ARCHIVE_EOF) return {};
    if (status < ARCHIVE_WARN) return damage_of(reader);
    if (entries > limits.entries) return too_many(limits);
    // A zip file can hold more than it says, so what was read counts as well.
    const std::int64_t stated = std::clamp<std::int64_t>(archive_entry_size(entry), 0, limits.bytes + 1);
    if (bytes + stated > limits.bytes) return failure("it unpacks to more than {}", format_bytes(limits.bytes));
    bytes += stated;
    const char* path = archive_entry_pathname(entry);
    if (archive_entry_filetype(entry) != AE_IFREG || path == nullptr) continue;
    visit(path, [&] {
      auto text = read_entry(reader);
      bytes += std::max<std::int64_t>((text ? std::ssize(*text) : std::int64_t{kMaxListBytes}) - stated, 0);
      return text;
    });
  }
}

Status walk_directory(const std::string& top, FileLimits limits, const FileVisitor& visit) {
  namespace fs = std::filesystem;
  std::vector<std::string> paths;
  std::error_code error;
  std::int64_t entries = 0;
  for (fs::recursive_directory_iterator each(top, error), end; !error && each != end; each.increment(error)) {
    if (++entries > limits.entries) return too_many(limits);
    if (fs::is_regular_file(each->symlink_status(error))) paths.push_back(each->path().lexically_relative(top));
  }
  if (error) return failure("{}", error.message());
  std::ranges::sort(paths);
  for (const std::string& path : paths) visit(path, [&] { return read_file(top + "/" + path, kMaxListBytes); });
  return {};
}

}  // namespace

Status for_each_file(const std::string& top, FileLimits limits, const FileVisitor& visit) {
  if (is_directory(top)) return walk_directory(top, limits, visit);
  const Archive reader = new_archive();
  // A pipe could not be read a second time.
  if (std::error_code error; !std::filesystem::is_regular_file(top, error) ||
                             archive_read_open_filename(reader.get(), top.c_str(), 1 << 16) != ARCHIVE_OK)
    return absence("it is no archive");
  return walk_archive(reader.get(), limits, visit);
}

Status for_each_file_in(const std::string& archive_bytes, FileLimits limits, const FileVisitor& visit) {
  const Archive reader = new_archive();
  if (archive_read_open_memory(reader.get(), archive_bytes.data(), archive_bytes.size()) != ARCHIVE_OK)
    return damage_of(reader.get());
  return walk_archive(reader.get(), limits, visit);
}

}  // namespace headroom

#include "bundle/files.h"

#include <archive.h>
#include <archive_entry.h>
#include <zlib.h>

#include <algorithm>
#include <filesystem>
#include <memory>
#include <utility>

#include "base/file.h"
#include "base/text.h"
#include "base/units.h"

namespace headroom {
namespace {

constexpr std::size_t kPieceBytes = 1 << 16;

using Archive = std::unique_ptr<archive, decltype(&archive_read_free)>;

Archive new_archive() {
  Archive reader(archive_read_new(), &archive_read_free);
  for (const auto support :
       {archive_read_support_filter_gzip, archive_read_support_filter_xz, archive_read_support_filter_zstd,
        archive_read_support_format_tar, archive_read_support_format_zip, archive_read_support_format_raw,
        archive_read_support_format_empty})
    support(reader.get());
  return reader;
}

Error damage(const char* why) {
  return failure("the archive is damaged or cut short: {}", printable(why != nullptr ? why : "no cause is given"));
}

Error too_many(FileLimits limits) { return failure("it has more than {} entries", limits.entries); }

// zlib checks a gzip file's CRC, which libarchive does not. It hands any other file on as it is.
class GzipFile {
 public:
  explicit GzipFile(const std::string& path)
      : file_(path == "-" ? gzdopen(::dup(STDIN_FILENO), "rb") : gzopen(path.c_str(), "rbe"), &gzclose) {}

  bool is_open() const { return file_ != nullptr; }
  bool is_compressed() const { return gzdirect(file_.get()) == 0; }

  Result<std::string_view> next() {
    const int size = gzread(file_.get(), piece_.data(), static_cast<unsigned>(piece_.size()));
    int code = Z_OK;
    const char* why = gzerror(file_.get(), &code);
    if (code != Z_OK) fault_ = damage(std::string(trim(split(why, ':').back())).c_str());
    HEADROOM_TRY(fault_);
    return std::string_view(piece_.data(), static_cast<std::size_t>(size));
  }

  const Status& fault() const { return fault_; }

  static la_ssize_t read_for(archive* /*reader*/, void* self, const void** data) {
    const auto piece = static_cast<GzipFile*>(self)->next();
    if (piece) *data = piece->data();
    return piece ? std::ssize(*piece) : -1;
  }

 private:
  std::unique_ptr<gzFile_s, decltype(&gzclose)> file_;
  std::string piece_ = std::string(kPieceBytes, '\0');
  Status fault_;
};

Status walk_archive(archive* reader, FileLimits limits, const FileVisitor& visit) {
  std::int64_t bytes = 0;
  const auto count = [&](std::int64_t more) {
    bytes += std::clamp<std::int64_t>(more, 0, limits.bytes + 1);
    return bytes > limits.bytes ? failure("it unpacks to more than {}", format_bytes(limits.bytes)) : Status();
  };
  std::string piece(kPieceBytes, '\0');
  for (std::int64_t entries = 1;; ++entries) {
    archive_entry* entry = nullptr;
    const int status = archive_read_next_header(reader, &entry);
    if (status == ARCHIVE_EOF)
      return archive_format(reader) == ARCHIVE_FORMAT_EMPTY ? visit("", pieces_of("")) : Status();
    if (status < ARCHIVE_WARN) return damage(archive_error_string(reader));
    if (entries > limits.entries) return too_many(limits);
    std::int64_t stated = archive_entry_size(entry);
    HEADROOM_TRY(count(stated));
    if (archive_entry_filetype(entry) != AE_IFREG) continue;
    const char* path = archive_format(reader) == ARCHIVE_FORMAT_RAW ? "" : archive_entry_pathname(entry);
    if (path == nullptr)
      return failure("the name of one of its files cannot be decoded: unpack it, and give the directory");
    Status intact;
    const Status visited = visit(path, [&]() -> Result<std::string_view> {
      const la_ssize_t size = archive_read_data(reader, piece.data(), piece.size());
      // A zip file can hold more than it says, so what is read counts as well.
      intact = size < 0 ? damage(archive_error_string(reader)) : count(size - stated);
      HEADROOM_TRY(intact);
      stated = std::max<std::int64_t>(stated - size, 0);
      return std::string_view(piece.data(), static_cast<std::size_t>(size));
    });
    HEADROOM_TRY(intact);
    HEADROOM_TRY(visited);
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
  std::string piece(kPieceBytes, '\0');
  for (const std::string& path : paths) {
    Fd file;
    HEADROOM_TRY(visit(path, [&]() -> Result<std::string_view> {
      if (!file) file = Fd(::open((top + "/" + path).c_str(), O_RDONLY | O_CLOEXEC));
      const ssize_t size = file ? ::read(file.get(), piece.data(), piece.size()) : -1;
      if (size < 0) return system_error(path);
      return std::string_view(piece.data(), static_cast<std::size_t>(size));
    }));
  }
  return {};
}

}  // namespace

Status for_each_file(const std::string& top, FileLimits limits, const FileVisitor& visit) {
  constexpr std::int64_t kMostExpansion = 200;
  if (is_directory(top)) return walk_directory(top, limits, visit);
  GzipFile file(top);
  if (!file.is_open()) return Error{std::generic_category().message(errno)};
  std::error_code is_no_regular_file;
  const auto size = static_cast<std::int64_t>(std::filesystem::file_size(top, is_no_regular_file));
  if (!is_no_regular_file) limits.bytes = std::min(limits.bytes, kGiB + kMostExpansion * size);
  const Archive reader = new_archive();
  // A zip file's table of contents is at its end, so libarchive must be able to seek.
  const bool seeks = !is_no_regular_file && !file.is_compressed();
  const int opened = seeks ? archive_read_open_filename(reader.get(), top.c_str(), kPieceBytes)
                           : archive_read_open(reader.get(), &file, nullptr, &GzipFile::read_for, nullptr);
  const Status walked =
      opened == ARCHIVE_OK ? walk_archive(reader.get(), limits, visit) : damage(archive_error_string(reader.get()));
  // The CRC follows the end of the tar file.
  for (int pieces = 0; walked && !seeks && pieces < 1000 && !file.next().value_or("").empty();) ++pieces;
  return file.fault() ? walked : file.fault();
}

}  // namespace headroom

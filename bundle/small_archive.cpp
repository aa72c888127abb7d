// libarchive takes ten times as long over such a file, and a must-gather has one for each node.
#include "bundle/small_archive.h"

#include <libdeflate.h>

#include <charconv>
#include <memory>

#include "base/text.h"
#include "base/units.h"

namespace headroom {
namespace {

constexpr std::size_t kTarBlock = 512;
constexpr std::size_t kMostUnpacked = 256 * kMiB;

// The last four bytes of a gzip file.
std::size_t stated_size(std::string_view gzip) {
  std::size_t size = 0;
  for (std::size_t back = 1; back <= std::min<std::size_t>(gzip.size(), 4); ++back)
    size = size << 8U | static_cast<unsigned char>(gzip[gzip.size() - back]);
  return size;
}

Status walk_tar(std::string_view tar, const std::function<void(std::string_view, std::string_view)>& visit) {
  while (tar.size() >= kTarBlock && tar.front() != '\0') {
    const auto field = [header = tar](std::size_t offset, std::size_t length) {
      const std::string_view padded = header.substr(offset, length);
      return padded.substr(0, padded.find('\0'));
    };
    const std::string_view octal = trim(field(124, 12));
    std::size_t size = 0;
    tar.remove_prefix(kTarBlock);
    if (std::from_chars(octal.data(), octal.data() + octal.size(), size, 8).ec != std::errc() || size > tar.size())
      return failure("it is no tar file, or is cut short");
    if (const std::string_view type = field(156, 1); type.empty() || type == "0") {
      const std::string_view folder = field(257, 6) == "ustar" ? field(345, 155) : "";
      visit(folder.empty() ? field(0, 100) : fmt::format("{}/{}", folder, field(0, 100)), tar.substr(0, size));
    }
    tar.remove_prefix(std::min((size + kTarBlock - 1) / kTarBlock * kTarBlock, tar.size()));
  }
  return {};
}

}  // namespace

Status for_each_small_file(std::string_view tar_gz,
                           const std::function<void(std::string_view path, std::string_view content)>& visit) {
  const std::size_t size = stated_size(tar_gz);
  if (size > kMostUnpacked) return failure("it is damaged, or unpacks to more than {}", format_bytes(kMostUnpacked));
  const std::unique_ptr<libdeflate_decompressor, decltype(&libdeflate_free_decompressor)> inflater(
      libdeflate_alloc_decompressor(), &libdeflate_free_decompressor);
  const std::unique_ptr<char, decltype(&std::free)> tar(static_cast<char*>(std::malloc(size + 1)), &std::free);
  if (!inflater || !tar) return failure("there is no memory to unpack it");
  if (libdeflate_gzip_decompress(inflater.get(), tar_gz.data(), tar_gz.size(), tar.get(), size, nullptr) !=
      LIBDEFLATE_SUCCESS)
    return failure("the archive is damaged or cut short");
  return walk_tar({tar.get(), size}, visit);
}

}  // namespace headroom

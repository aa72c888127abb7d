#include "storage/usage/qcow2.h"

namespace headroom {
namespace {

std::uint64_t read_big_endian(std::string_view bytes, std::size_t offset, std::size_t length) {
  std::uint64_t value = 0;
  for (const char byte : bytes.substr(offset, length)) value = value << 8 | static_cast<unsigned char>(byte);
  return value;
}

}  // namespace

std::optional<std::int64_t> parse_qcow2_virtual_bytes(std::string_view header) {
  constexpr std::uint64_t kMaxBackingNameBytes = 1023;
  constexpr std::uint64_t kMaxL1Entries = std::uint64_t{1} << 22;  // QEMU refuses a table above 32 MiB
  if (header.size() < kQcow2HeaderBytes || !header.starts_with("QFI\xfb")) return std::nullopt;

  const std::uint64_t version = read_big_endian(header, 4, 4);
  const bool has_backing_name = read_big_endian(header, 8, 8) != 0;
  const std::uint64_t backing_name_bytes = read_big_endian(header, 16, 4);
  const std::uint64_t cluster_bits = read_big_endian(header, 20, 4);
  const std::uint64_t virtual_bytes = read_big_endian(header, 24, 8);
  const std::uint64_t encryption = read_big_endian(header, 32, 4);
  if (version < 2 || version > 3 || cluster_bits < 9 || cluster_bits > 21 || encryption > 2) return std::nullopt;
  if (has_backing_name && backing_name_bytes > kMaxBackingNameBytes) return std::nullopt;

  // An L1 entry maps one cluster of 8-byte L2 entries, each of which maps one cluster.
  const std::uint64_t addressable_bytes = kMaxL1Entries << (2 * cluster_bits - 3);
  if (virtual_bytes == 0 || virtual_bytes > addressable_bytes) return std::nullopt;
  return static_cast<std::int64_t>(virtual_bytes);
}

}  // namespace headroom

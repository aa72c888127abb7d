#include "storage/df.h"

#include <algorithm>

#include "base/file.h"
#include "base/text.h"

namespace headroom {
namespace {

// From a heading such as "1K-blocks", "1024-blocks" or, translated, "1K-Blöcke" and "blocs de 1K".
std::optional<std::int64_t> df_unit(std::string_view line) {
  for (const std::string_view word : words(line)) {
    const std::string_view size = cut(word, '-').first;
    if (size == "1K" || size == "1k") return 1024;
    if (size == "1B" || size == "1o") return 1;
    if (size == "1M") return 1 << 20;
    if (const auto bytes = parse_int(size); bytes > 0 && bytes <= 1 << 20 && word.ends_with("-blocks")) return bytes;
  }
  return std::nullopt;
}

// "SOURCE [TYPE] SIZE USED AVAILABLE PERCENT /POINT", where the source and the point may hold spaces.
Result<v1::Filesystem> df_row(const std::vector<std::string_view>& fields, std::int64_t unit) {
  constexpr std::int64_t kMostBytes = std::int64_t{1} << 60;
  for (std::size_t at = 4; at + 1 < fields.size(); ++at) {
    if (!(fields[at].ends_with('%') || fields[at] == "-") || !fields[at + 1].starts_with('/')) continue;
    std::array<std::int64_t, 3> amounts{};
    for (std::size_t i = 0; i < amounts.size(); ++i) {
      const std::string_view text = fields[at - 3 + i];
      const auto number = text == "-" ? 0 : parse_int(text);
      if (!number || *number < 0 || *number > kMostBytes / unit)
        return failure("{} is not a count of blocks", in_quotes(text));
      amounts[i] = *number * unit;
    }
    const std::string point = printable({fields[at + 1].begin(), fields.back().end()});
    v1::Filesystem row;
    row.set_path(point);
    // Every tmpfs has the same name, while a device has the same name at each of its bind mounts.
    const bool named = fields[0].find('/') != std::string_view::npos;
    row.set_device(printable(fields[0]) + (named ? "" : " at " + point));
    row.set_capacity_bytes(amounts[0]);
    row.set_used_bytes(amounts[1]);
    row.set_available_bytes(amounts[2]);
    return row;
  }
  return failure("it is not a row of df: filesystem, blocks, used, available, use% and mount point");
}

}  // namespace

Result<std::vector<v1::Filesystem>> parse_df(std::string_view text) {
  // Web pages and tickets keep columns aligned with no-break spaces.
  constexpr std::string_view kNoBreakSpace = "\u00a0";
  std::string plain(text);
  for (std::size_t at = 0; (at = plain.find(kNoBreakSpace, at)) != std::string::npos;)
    plain.replace(at, kNoBreakSpace.size(), kNoBreakSpace.size(), ' ');
  if (trim(plain).empty()) return failure("it is empty");
  std::vector<v1::Filesystem> rows;
  std::optional<std::int64_t> unit;
  std::vector<std::string_view> fields;
  int number = 0;
  for (const std::string_view line : split(plain, '\n')) {
    ++number;
    if (!unit) {  // a title or a prompt may come first
      if (words(line).size() >= 5) unit = df_unit(line);
      continue;
    }
    if (trim(line).empty() || line.starts_with("df: ") || line.starts_with('#')) continue;
    for (const std::string_view word : words(line)) fields.push_back(word);
    if (fields.size() == 1) continue;  // a long name has a line to itself
    auto row = df_row(std::exchange(fields, {}), *unit);
    if (!row) return row.error().within(fmt::format("line {}", number));
    rows.push_back(*std::move(row));
  }
  if (!unit) return failure("no heading gives the block size: use `df -k` or `df -B1`, since -h rounds");
  if (rows.empty()) return failure("it lists no filesystem");
  return rows;
}

const v1::Filesystem* df_row_of(const std::vector<v1::Filesystem>& rows, std::string_view path) {
  const v1::Filesystem* found = nullptr;
  for (const v1::Filesystem& row : rows) {
    if (path_within(path, row.path()) && (found == nullptr || row.path().size() >= found->path().size())) found = &row;
  }
  return found;
}

}  // namespace headroom

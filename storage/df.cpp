#include "storage/df.h"

#include <algorithm>
#include <cmath>

#include "base/file.h"
#include "base/text.h"

namespace headroom {
namespace {

using Fields = std::vector<std::string_view>;

// Columns are counted back from the mount point, since a source may hold spaces.
struct DfColumns {
  std::int64_t unit = 0;  // 0 where each figure has a suffix
  double suffix_base = 1024;
  std::size_t before_point = 5;
  std::size_t size = 4;
  std::optional<std::size_t> used = 3;
  std::size_t available = 2;
};

// From a heading such as "1K-blocks", "1024-blocks" or, translated, "1K-Blöcke" and "blocs de 1K".
std::optional<std::int64_t> df_unit(std::string_view word) {
  const std::string_view size = split_once(word, '-').first;
  if (size == "1K" || size == "1k") return 1024;
  if (size == "1B" || size == "1o") return 1;
  if (size == "1M") return 1 << 20;
  if (const auto bytes = parse_int(size); bytes > 0 && bytes <= 1 << 20 && word.ends_with("-blocks")) return bytes;
  return word == "Size" ? std::optional(0) : std::nullopt;
}

// Nothing for a title or a prompt. A translated heading has df's usual order.
Result<std::optional<DfColumns>> df_heading(const Fields& names) {
  const auto size = std::ranges::find_if(names, [](std::string_view word) { return df_unit(word).has_value(); });
  if (size == names.end() || names.size() < 4 || contains(names[0], "#")) return std::optional<DfColumns>();
  DfColumns columns{*df_unit(*size)};
  const auto point = std::ranges::find(names, "Mounted");
  if (point == names.end() && std::ranges::count(names, "Filesystem") == 0) return std::optional(columns);
  const auto available =
      std::find_if(names.begin(), point, [](std::string_view word) { return word.starts_with("Avail"); });
  if (names.end() - point != 2 || available == point || size > point) {
    return failure("its heading must have the size and Available, and end with Mounted on: use `df -k`");
  }
  const auto back = [&](auto column) { return static_cast<std::size_t>(point - column); };
  const auto used = std::find(names.begin(), point, "Used");
  return std::optional(DfColumns{columns.unit, columns.suffix_base, back(names.begin()), back(size),
                                 used == point ? std::nullopt : std::optional(back(used)), back(available)});
}

// What is printed, and the least that would be printed so.
std::optional<std::pair<std::int64_t, std::int64_t>> df_amount(std::string_view text, const DfColumns& columns) {
  constexpr std::int64_t kMostBytes = std::int64_t{1} << 60;
  if (const auto count = text == "-" ? 0 : parse_int(text)) {
    const std::int64_t unit = std::max<std::int64_t>(columns.unit, 1);
    return *count < 0 || *count > kMostBytes / unit ? std::nullopt
                                                    : std::optional(std::pair(*count * unit, *count * unit));
  }
  const std::size_t power = std::string_view("kmgtp").find(lower(text).back());
  const std::string digits = replace_all(text.substr(0, text.size() - 1), ",", ".");
  const auto number = parse_double(digits);
  if (columns.unit != 0 || power == std::string_view::npos || !number || *number < 0 || *number > 1024)
    return std::nullopt;
  const double scale = std::pow(columns.suffix_base, static_cast<double>(power + 1));
  const double step = contains(digits, ".") ? 0.1 : 1;
  return std::pair(std::llround(*number * scale), std::llround(std::max(*number - step, 0.0) * scale));
}

std::optional<std::size_t> mount_point_in(const Fields& fields, const DfColumns& columns) {
  for (std::size_t at = columns.before_point; at < fields.size(); ++at) {
    if (fields[at].starts_with('/')) return at;
  }
  return std::nullopt;
}

Result<DfRow> df_row(const Fields& fields, const DfColumns& columns) {
  const auto at = mount_point_in(fields, columns);
  if (!at) return failure("it is not a whole row of df: was a long line cut or wrapped?");
  const auto size = df_amount(fields[*at - columns.size], columns);
  const auto available = df_amount(fields[*at - columns.available], columns);
  const auto used = df_amount(columns.used ? fields[*at - *columns.used] : "0", columns);
  if (!size || !available || !used) return failure("its size, used and available must be counts of blocks");
  if (available->second > size->first) return failure("it has more available than its size");
  DfRow row{{}, size->second, available->second};
  const std::string point = printable({fields[*at].begin(), fields.back().end()});
  row.filesystem.set_path(point);
  // Every tmpfs has the same name, while a device has the same name at each of its bind mounts.
  row.filesystem.set_device(printable(fields[0]) + (contains(fields[0], "/") ? "" : " at " + point));
  row.filesystem.set_capacity_bytes(size->first);
  row.filesystem.set_available_bytes(available->first);
  if (columns.used) row.filesystem.set_used_bytes(used->first);
  return row;
}

// Comments, df's own complaints and sum, a shell's prompt, and what a debug tool says as it ends.
bool is_df_noise(const Fields& fields, const DfColumns& columns) {
  const auto is_prompt = [](std::string_view word) { return word.ends_with('#') || word.ends_with('$'); };
  if (fields.empty() || fields[0] == "df:" || fields[0] == "total" || fields[0].starts_with('#') ||
      std::any_of(fields.begin(), fields.begin() + std::min<std::ptrdiff_t>(2, std::ssize(fields)), is_prompt))
    return true;
  if (fields[0].starts_with('/') || contains(fields[0], ":/")) return false;
  // Any other lone word may be part of a row that was wrapped.
  if (fields.size() == 1) return fields[0] == "```" || fields[0] == "exit" || fields[0] == "logout";
  const auto is_figure = [&](std::string_view word) { return word.ends_with('%') || df_amount(word, columns); };
  return !is_figure(fields[1]) && std::ranges::count_if(fields, is_figure) < 3;
}

// `kubectl debug node` shows the host below /host. A container's own root, or a composefs, says nothing of the disk.
void keep_host_rows(std::vector<DfRow>& rows) {
  constexpr std::string_view kHost = "/host";
  if (std::ranges::any_of(rows, [&](const DfRow& row) { return row.filesystem.path() == kHost; })) {
    std::erase_if(rows, [&](const DfRow& row) { return !path_within(row.filesystem.path(), kHost); });
    for (DfRow& row : rows) {
      row.filesystem.set_path(row.filesystem.path() == kHost ? "/" : row.filesystem.path().substr(kHost.size()));
      row.seen_from_pod = true;
    }
  }
  std::erase_if(rows, [](const DfRow& row) {
    const std::string& device = row.filesystem.device();
    return row.filesystem.path() == "/" && (device.starts_with("overlay at") || device.starts_with("composefs at"));
  });
}

}  // namespace

Result<std::vector<DfRow>> parse_df(std::string_view text) {
  // Web pages and tickets keep columns aligned with no-break spaces.
  const std::string plain = replace_all(text, "\u00a0", " ");
  if (trim(plain).empty()) return failure("it is empty");
  std::vector<DfRow> rows;
  std::optional<DfColumns> columns;
  std::optional<std::string_view> name;  // a long one has a line to itself
  int number = 0;
  for (const std::string_view line : split(plain, '\n')) {
    Fields fields = split_whitespace(line);
    const std::string where = fmt::format("line {}", ++number);
    if (!columns) {
      HEADROOM_TRY(df_heading(fields).to(columns).within(where));
      if (columns && (contains(plain, "df -H") || contains(plain, "df --si"))) columns->suffix_base = 1000;
    } else if (!is_df_noise(fields, *columns)) {
      if (name && (fields.size() == 1 || (!line.starts_with(' ') && mount_point_in(fields, *columns)))) break;
      if (name) fields.insert(fields.begin(), *name);
      name = fields.size() == 1 ? std::optional(fields[0]) : std::nullopt;
      if (!name) HEADROOM_TRY(df_row(fields, *columns).to(rows.emplace_back()).within(where));
    }
  }
  if (name)
    return failure("{} stands alone on a line: a long row was wrapped, so paste it from a wider terminal",
                   in_quotes(*name));
  if (!columns) return failure("no heading gives the block size: use `df -k`");
  if (rows.empty()) return failure("it lists no filesystem");
  keep_host_rows(rows);
  return rows;
}

const DfRow* df_row_of(const std::vector<DfRow>& rows, std::string_view path) {
  const DfRow* found = nullptr;
  for (const DfRow& row : rows) {
    const std::string& point = row.filesystem.path();
    if (path_within(path, point) && (found == nullptr || point.size() >= found->filesystem.path().size())) found = &row;
  }
  return found;
}

}  // namespace headroom

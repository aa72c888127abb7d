#include "base/mountinfo.h"

#include <algorithm>

#include "base/file.h"
#include "base/text.h"

namespace headroom {
namespace {

// The kernel writes spaces, commas and backslashes in octal, as \040.
std::string unescape_octal(std::string_view text) {
  std::string plain;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const std::string_view digits = text.substr(at + 1, 3);
    if (text[at] != '\\' || digits.size() < 3 || digits.find_first_not_of("01234567") != std::string_view::npos) {
      plain += text[at];
      continue;
    }
    plain += static_cast<char>((digits[0] - '0') * 64 + (digits[1] - '0') * 8 + (digits[2] - '0'));
    at += 3;
  }
  return plain;
}

}  // namespace

std::vector<Mount> parse_mountinfo(std::string_view text) {
  constexpr std::ptrdiff_t kFixedFields = 6;
  constexpr std::string_view kUpper = "upperdir=";
  std::vector<Mount> mounts;
  for (const std::string_view line : split(text, '\n')) {
    const auto fields = split(line, ' ');
    if (std::ssize(fields) < kFixedFields) continue;
    const auto dash = std::find(fields.begin() + kFixedFields, fields.end(), "-");
    if (fields.end() - dash < 4) continue;
    Mount mount{std::string(fields[2]), unescape_octal(fields[4]), std::string(dash[1]), unescape_octal(dash[2])};
    mount.root = unescape_octal(fields[3]);
    mount.read_only = split_once(fields[5], ',').first == "ro";
    for (const std::string_view option : split(dash[1] == "overlay" ? dash[3] : "", ',')) {
      if (option.starts_with(kUpper)) mount.upper_directory = unescape_octal(option.substr(kUpper.size()));
    }
    mounts.push_back(std::move(mount));
  }
  return mounts;
}

const Mount* mount_holding(const std::vector<Mount>& mounts, std::string_view path) {
  const Mount* found = nullptr;
  for (const Mount& mount : mounts) {
    if (path_within(path, mount.point) && (found == nullptr || mount.point.size() >= found->point.size())) {
      found = &mount;
    }
  }
  return found;
}

std::string host_path_of(const Mount& inner, const std::vector<Mount>& host) {
  std::string shortest;
  for (const Mount& mount : host) {
    if (mount.device != inner.device || !path_within(inner.root, mount.root)) continue;
    const std::string rest =
        inner.root == mount.root ? "" : inner.root.substr(mount.root == "/" ? 0 : mount.root.size());
    const std::string path = mount.point == "/" && !rest.empty() ? rest : mount.point + rest;
    if (shortest.empty() || path.size() < shortest.size()) shortest = path;
  }
  return shortest;
}

}  // namespace headroom

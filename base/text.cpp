#include "base/text.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <fmt/core.h>
#include <unistd.h>
#include <utf8.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstring>
#include <numeric>
#include <utility>

namespace headroom {
namespace {

constexpr std::string_view kSpace = " \t\r\n\f\v";

// As PowerShell's `>` writes it.
std::string from_utf16(std::string bytes) {
  bytes.resize(bytes.size() / 2 * 2);
  std::u16string units(bytes.size() / 2, 0);
  std::memcpy(units.data(), bytes.data(), bytes.size());
  if (units.front() != u'\uFEFF') ::swab(bytes.data(), units.data(), std::ssize(bytes));
  try {
    return utf8::utf16to8(units);
  } catch (const utf8::exception&) {
    return bytes;  // whoever reads it says that it is no text
  }
}

bool steers_terminal(char32_t code) {
  return code < 0x20 || (code >= 0x7F && code < 0xA0) || (code >= 0x2028 && code <= 0x202E) ||
         (code >= 0x2066 && code <= 0x2069);
}

std::size_t edit_distance(std::string_view left, std::string_view right) {
  std::vector<std::size_t> row(right.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : left) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 1; i < row.size(); ++i) {
      diagonal =
          std::exchange(row[i], std::min({row[i] + 1, row[i - 1] + 1, diagonal + (letter == right[i - 1] ? 0 : 1)}));
    }
  }
  return row.back();
}

template <class Number>
std::optional<Number> parse_number(std::string_view text) {
  text = trim(text);
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  Number value{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc() || end != text.end()) return std::nullopt;
  return value;
}

}  // namespace

std::string_view trim(std::string_view text) {
  const auto first = text.find_first_not_of(kSpace);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kSpace) - first + 1);
}

std::string lower(std::string_view text) { return absl::AsciiStrToLower(std::string(text)); }

bool contains(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (auto end = text.find(separator); end != std::string_view::npos; end = text.find(separator)) {
    parts.push_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  parts.push_back(text);
  return parts;
}

std::vector<std::string_view> split_whitespace(std::string_view text) {
  std::vector<std::string_view> parts;
  for (auto at = text.find_first_not_of(kSpace); at != std::string_view::npos;) {
    const auto end = text.find_first_of(kSpace, at);
    parts.push_back(text.substr(at, end - at));
    at = text.find_first_not_of(kSpace, end);
  }
  return parts;
}

std::pair<std::string_view, std::string_view> split_once(std::string_view text, char separator) {
  const auto at = text.find(separator);
  if (at == std::string_view::npos) return {text, {}};
  return {text.substr(0, at), text.substr(at + 1)};
}

std::string_view base_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
  return absl::StrJoin(parts, std::string(separator));
}

std::string join_some(const std::vector<std::string>& parts, std::size_t most) {
  if (parts.size() <= most) return join(parts);
  const std::vector<std::string> first(parts.begin(), parts.begin() + static_cast<std::ptrdiff_t>(most));
  return fmt::format("{} and {} more", join(first), parts.size() - most);
}

std::optional<std::int64_t> parse_int(std::string_view text) { return parse_number<std::int64_t>(text); }

std::optional<double> parse_double(std::string_view text) {
  const auto value = parse_number<double>(text);
  return value && std::isfinite(*value) ? value : std::nullopt;
}

std::optional<bool> parse_bool(std::string_view text) {
  for (const std::string_view yes : {"true", "True", "TRUE", "t", "T", "1"}) {
    if (text == yes) return true;
  }
  for (const std::string_view no : {"false", "False", "FALSE", "f", "F", "0"}) {
    if (text == no) return false;
  }
  return std::nullopt;
}

std::optional<std::int64_t> keyed_number(std::string_view text, std::string_view key) {
  for (auto at = text.find(key); at != std::string_view::npos; at = text.find(key, at + 1)) {
    const std::string_view rest = split_once(text.substr(at + key.size()), '\n').first;
    const bool whole_key = (at == 0 || text[at - 1] == '\n') && (rest.starts_with(' ') || rest.starts_with('\t'));
    if (whole_key) return parse_int(split_once(trim(rest), ' ').first);
  }
  return std::nullopt;
}

std::string normalize_text(std::string text) {
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) text = from_utf16(std::move(text));
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  if (contains(text, "\r")) absl::StrReplaceAll({{"\r\n", "\n"}, {"\r", "\n"}}, &text);
  return text;
}

std::string replace_all(std::string_view text, const std::string& from, const std::string& to) {
  return absl::StrReplaceAll(std::string(text), {{from, to}});
}

std::string printable(std::string_view bytes) {
  std::string out;
  const auto escape = [&](std::string_view piece) {
    for (const char byte : piece) out += fmt::format("\\x{:02x}", static_cast<unsigned char>(byte));
  };
  for (const char* at = bytes.begin(); at != bytes.end();) {
    for (const char* invalid = utf8::find_invalid(at, bytes.end()); at != invalid;) {
      const char* start = at;
      if (steers_terminal(utf8::unchecked::next(at))) {
        escape({start, at});
      } else {
        out.append(start, at);
      }
    }
    if (at != bytes.end()) escape({at++, 1});
  }
  return out;
}

std::string shorten(std::string_view text, std::size_t most) {
  constexpr std::string_view kMore = "...";
  if (text.size() <= most) return std::string(text);
  std::size_t keep = most > kMore.size() ? most - kMore.size() : 0;
  while (keep > 0 && (static_cast<unsigned char>(text[keep]) & 0xC0) == 0x80) --keep;
  return fmt::format("{}{}", text.substr(0, keep), kMore);
}

std::string shell_word(std::string_view text) {
  const auto is_plain = [](char letter) {
    return absl::ascii_isalnum(static_cast<unsigned char>(letter)) || contains("-_./:@", {&letter, 1});
  };
  if (!text.empty() && std::ranges::all_of(text, is_plain)) return std::string(text);
  return fmt::format("'{}'", replace_all(text, "'", R"('\'')"));
}

std::string_view likely_spelling(std::string_view word, const std::vector<std::string_view>& candidates) {
  constexpr std::size_t kLongest = 64;
  std::string_view best;
  std::size_t least = SIZE_MAX;
  for (const std::string_view each : candidates) {
    const std::size_t distance = word.size() < kLongest ? edit_distance(lower(word), lower(each)) : SIZE_MAX;
    if (distance > (each.size() > 5 ? 2 : 1) || distance >= least) continue;
    least = distance;
    best = each;
  }
  return best;
}

std::string as_sentence(std::string clause) {
  if (clause.empty() || clause.ends_with('.')) return clause;
  clause[0] = static_cast<char>(std::toupper(static_cast<unsigned char>(clause[0])));
  return clause + ".";
}

std::string in_quotes(std::string_view bytes) { return fmt::format("\"{}\"", printable(shorten(bytes, 80))); }

}  // namespace headroom

#include "base/units.h"

#include <absl/strings/str_cat.h>
#include <absl/time/time.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/text.h"

namespace headroom {
namespace {

// Takes the longest prefix made of `set`.
std::string_view take_span(std::string_view& text, std::string_view set) {
  const std::string_view head = text.substr(0, text.find_first_not_of(set));
  text.remove_prefix(head.size());
  return head;
}

std::optional<Instant> parse_time(const std::string& format, const std::string& text) {
  absl::Time time;
  if (contains(text, "infinite") || !absl::ParseTime(format, text, &time, nullptr)) return std::nullopt;
  return from_unix(absl::ToDoubleSeconds(time - absl::UnixEpoch()));
}

}  // namespace

std::optional<Seconds> parse_duration(std::string_view text) {
  constexpr std::array<std::pair<std::string_view, double>, 8> kUnits{
      {{"ns", 1e-9}, {"us", 1e-6}, {"ms", 1e-3}, {"s", 1}, {"m", 60}, {"min", 60}, {"h", 3600}, {"d", 86400}}};
  text = trim(text);
  if (text == "0") return 0s;
  if (text.empty()) return std::nullopt;
  double seconds = 0;
  while (!text.empty()) {
    const auto number = parse_double(take_span(text, "0123456789."));
    const std::string_view name = trim(take_span(text, " dhimnsu"));
    const auto* unit = std::ranges::find(kUnits, name, &std::pair<std::string_view, double>::first);
    if (!number || unit == kUnits.end()) return std::nullopt;
    seconds += *number * unit->second;
  }
  constexpr double kLongest = 9.2e9;  // as in Go
  return seconds <= kLongest ? std::optional(Seconds(seconds)) : std::nullopt;
}

std::optional<Instant> parse_instant(std::string_view text) {
  return parse_time(absl::RFC3339_full, std::string(text));
}

// 01/02/2026 is left out: it could be either day.
std::optional<Instant> parse_typed_instant(std::string_view text) {
  std::string plain = replace_all(replace_all(trim(text), ",", "."), "_", " ");
  if (plain.ends_with(" UTC") || plain.ends_with(" GMT")) plain.resize(plain.size() - 4);
  for (const char* date : {"%E4Y-%m-%d", "%E4Y/%m/%d", "%E4Y.%m.%d", "%E4Y%m%d", "%d.%m.%E4Y", "%d %b %E4Y"}) {
    for (const char* time :
         {"%ET%H:%M:%E*S", " %H:%M:%E*S", "%ET%H:%M", " %H:%M", " %I:%M:%E*S %p", " %I:%M %p", "%ET%H%M%E*S", ""}) {
      for (const char* zone : {" %Ez", ""}) {
        if (const auto instant = parse_time(absl::StrCat(date, time, zone), plain)) return instant;
      }
    }
  }
  return std::nullopt;
}

std::string format_instant(Instant instant) {
  constexpr double kYear9999 = 253402300799;
  const auto whole = static_cast<std::int64_t>(std::clamp(unix_seconds(instant), 0.0, kYear9999));
  const absl::CivilSecond utc = absl::CivilSecond() + whole;
  return fmt::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}Z", utc.year(), utc.month(), utc.day(), utc.hour(),
                     utc.minute(), utc.second());
}

std::string format_duration(Seconds duration) {
  const auto whole = std::llround(std::clamp(duration.count(), 0.0, 1e12));
  const auto two_units = [](long long large, char large_unit, long long small, char small_unit) {
    if (small == 0) return fmt::format("{}{}", large, large_unit);
    return fmt::format("{}{}{:02}{}", large, large_unit, small, small_unit);
  };
  if (whole < 60) return fmt::format("{}s", whole);
  if (whole < 3600) return two_units(whole / 60, 'm', whole % 60, 's');
  if (whole < 86400) return two_units(whole / 3600, 'h', whole / 60 % 60, 'm');
  return two_units(whole / 86400, 'd', whole / 3600 % 24, 'h');
}

std::string format_bytes(std::int64_t bytes) {
  auto value = static_cast<double>(bytes);
  if (std::abs(value) < 1024) return fmt::format("{} B", bytes);
  for (const std::string_view unit : {"KiB", "MiB", "GiB", "TiB", "PiB"}) {
    value /= 1024;
    const double size = std::abs(value);
    if (size < 1024) return fmt::format("{:.{}f} {}", value, size < 10 ? 2 : size < 100 ? 1 : 0, unit);
  }
  return fmt::format("{:.2f} EiB", value / 1024);
}

std::string format_millis(std::int64_t millis) {
  return millis % 1000 == 0 ? std::to_string(millis / 1000) : fmt::format("{}m", millis);
}

std::string count_of(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace headroom

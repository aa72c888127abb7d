#include "base/units.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <ctime>

#include "base/text.h"

namespace headroom {
namespace {

// Takes the longest prefix made of `set`.
std::string_view take_span(std::string_view& text, std::string_view set) {
  const std::string_view head = text.substr(0, text.find_first_not_of(set));
  text.remove_prefix(head.size());
  return head;
}

// Takes up to `most` digits; -1 if there are none.
int take_digits(std::string_view& text, std::size_t most) {
  const std::size_t size = std::min({text.find_first_not_of("0123456789"), text.size(), most});
  const auto value = parse_int(text.substr(0, size));
  text.remove_prefix(size);
  return static_cast<int>(value.value_or(-1));
}

bool take_one_of(std::string_view& text, std::string_view set) {
  if (text.empty() || set.find(text.front()) == std::string_view::npos) return false;
  text.remove_prefix(1);
  return true;
}

std::optional<double> take_date(std::string_view& text) {
  const int year = take_digits(text, 4);
  take_one_of(text, "-/.");
  const int month = take_digits(text, 2);
  take_one_of(text, "-/.");
  const int day = take_digits(text, 2);
  if (year < 1000 || month < 1 || day < 1) return std::nullopt;
  const std::chrono::year_month_day date = std::chrono::year(year) / month / day;
  if (!date.ok()) return std::nullopt;
  return static_cast<double>(std::chrono::sys_days(date).time_since_epoch().count()) * 86400;
}

std::optional<double> take_time_of_day(std::string_view& text) {
  int hour = take_digits(text, 2);
  take_one_of(text, ":");
  const int minute = take_digits(text, 2);
  take_one_of(text, ":");
  double second = std::max(take_digits(text, 2), 0);
  if (take_one_of(text, ".,")) second += parse_double(fmt::format("0.{}", take_span(text, "0123456789"))).value_or(0);
  take_span(text, " ");
  if (const std::string half = lower(text.substr(0, 2)); half == "am" || half == "pm") {
    if (hour < 1 || hour > 12) return std::nullopt;
    hour = hour % 12 + (half == "pm" ? 12 : 0);
    text.remove_prefix(2);
  }
  if (hour < 0 || hour > 24 || minute < 0 || minute > 59 || second >= 61) return std::nullopt;
  return hour * 3600 + minute * 60 + second;
}

std::optional<double> zone_offset(std::string_view text) {
  const auto is_utc = [](std::string_view name) {
    const std::string zone = lower(trim(name));
    return zone.empty() || zone == "z" || zone == "utc" || zone == "gmt";
  };
  if (is_utc(text)) return 0;
  text = trim(text);
  const int sign = text.starts_with('-') ? -1 : 1;
  if (!take_one_of(text, "+-")) return std::nullopt;
  const int hours = take_digits(text, 2);
  take_one_of(text, ":");
  const int minutes = std::max(take_digits(text, 2), 0);
  if (hours < 0 || hours > 23 || minutes > 59 || !is_utc(text)) return std::nullopt;
  return sign * (hours * 3600 + minutes * 60);
}

}  // namespace

std::optional<double> parse_duration(std::string_view text) {
  constexpr std::array<std::pair<std::string_view, double>, 8> kUnits{
      {{"ns", 1e-9}, {"us", 1e-6}, {"ms", 1e-3}, {"s", 1}, {"m", 60}, {"min", 60}, {"h", 3600}, {"d", 86400}}};
  text = trim(text);
  if (text == "0") return 0;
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
  return seconds <= kLongest ? std::optional(seconds) : std::nullopt;
}

std::optional<double> parse_instant(std::string_view text) {
  text = trim(text);
  const auto date = take_date(text);
  if (!date || text.empty()) return date;
  if (take_span(text, "Tt _").empty()) return std::nullopt;
  const auto time = take_time_of_day(text);
  const auto offset = zone_offset(text);
  if (!time || !offset) return std::nullopt;
  return *date + *time - *offset;
}

std::string format_instant(double unix_seconds, bool microseconds) {
  constexpr double kYear9999 = 253402300799;
  unix_seconds = std::clamp(unix_seconds, 0.0, kYear9999);
  const auto whole = static_cast<std::time_t>(unix_seconds);
  std::tm parts{};
  gmtime_r(&whole, &parts);
  const std::string fraction =
      microseconds ? fmt::format(".{:06}", static_cast<int>((unix_seconds - std::floor(unix_seconds)) * 1e6)) : "";
  return fmt::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}{}Z", parts.tm_year + 1900, parts.tm_mon + 1, parts.tm_mday,
                     parts.tm_hour, parts.tm_min, parts.tm_sec, fraction);
}

std::string format_duration(double seconds) {
  const auto whole = std::llround(std::clamp(seconds, 0.0, 1e12));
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

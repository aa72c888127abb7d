// Times, durations and amounts, to and from text.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/instant.h"

namespace headroom {

inline constexpr std::int64_t kMiB = std::int64_t{1} << 20;
inline constexpr std::int64_t kGiB = std::int64_t{1} << 30;

// Go's form, such as "1h30m" or "500ms", and "d" for days.
std::optional<Seconds> parse_duration(std::string_view text);
// RFC 3339, as the API server writes it.
std::optional<Instant> parse_instant(std::string_view text);
// As people and spreadsheets write it. A time with no zone is UTC.
std::optional<Instant> parse_typed_instant(std::string_view text);
// RFC 3339 in UTC.
std::string format_instant(Instant instant);

// "45s", "4m30s", "2h05m"
std::string format_duration(Seconds duration);
// "1.50 GiB"
std::string format_bytes(std::int64_t bytes);
// "400m", "6"
std::string format_millis(std::int64_t millis);
// "1 CPU", "2 CPUs"
std::string count_of(std::int64_t count, std::string_view noun);

}  // namespace headroom

// The log: structured entries in the journal under systemd, and otherwise lines on standard error.
#pragma once

#include <string>
#include <string_view>

namespace headroom {

enum class Level { kError = 3, kWarning = 4, kInfo = 6 };

struct LogFields {
  std::string_view finding;
  std::string_view pod;
  std::string_view source;
};

void log(Level level, std::string_view message, const LogFields& fields = {});

}  // namespace headroom

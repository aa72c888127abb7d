// The log: structured entries in the journal under systemd, and otherwise lines on standard error.
#pragma once

#include <string>
#include <string_view>

#include "headroom/v1/report.pb.h"

namespace headroom {

enum class Level { kError = 3, kWarning = 4, kInfo = 6 };

struct LogFields {
  std::string_view finding;
  std::string_view pod;
  std::string_view source;
};

void log(Level level, std::string_view message, const LogFields& fields = {});

// Each finding and each failure once when it starts, and once when it ends.
void log_changes(const v1::Report& before, const v1::Report& now);

}  // namespace headroom

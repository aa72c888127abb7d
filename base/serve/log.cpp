#include "base/serve/log.h"

#include <fmt/format.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#define SD_JOURNAL_SUPPRESS_LOCATION
#include <systemd/sd-journal.h>

#include <cstdio>
#include <cstdlib>

#include "base/text.h"

namespace headroom {
namespace {

bool stderr_is_the_journal() {
  const char* stream = std::getenv("JOURNAL_STREAM");
  struct stat info {};
  return stream != nullptr && ::fstat(STDERR_FILENO, &info) == 0 &&
         stream == fmt::format("{}:{}", info.st_dev, info.st_ino);
}

bool send_to_journal(Level level, const std::string& message, const LogFields& fields) {
  std::vector<std::string> lines{"MESSAGE=" + message, fmt::format("PRIORITY={}", static_cast<int>(level)),
                                 fmt::format("SYSLOG_IDENTIFIER={}", program_invocation_short_name)};
  for (const auto& [key, value] :
       {std::pair("FINDING", fields.finding), {"POD", fields.pod}, {"SOURCE", fields.source}}) {
    if (!value.empty()) lines.push_back(fmt::format("HEADROOM_{}={}", key, printable(value)));
  }
  std::vector<iovec> pieces;
  pieces.reserve(lines.size());
  for (std::string& line : lines) pieces.push_back({line.data(), line.size()});
  return sd_journal_sendv(pieces.data(), static_cast<int>(pieces.size())) >= 0;
}

}  // namespace

void log(Level level, std::string_view message, const LogFields& fields) {
  static const bool kJournal = stderr_is_the_journal();
  const std::string text = printable(message);
  if (kJournal && send_to_journal(level, text, fields)) return;
  const char* label = level == Level::kError ? "error" : level == Level::kWarning ? "warning" : "info";
  std::fputs(fmt::format("{}: {}\n", label, text).c_str(), stderr);
}

}  // namespace headroom

#include "agent/log.h"

#include <fmt/format.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#define SD_JOURNAL_SUPPRESS_LOCATION
#include <systemd/sd-journal.h>

#include <cstdio>
#include <cstdlib>
#include <set>

#include "base/text.h"
#include "model/snapshot.h"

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
                                 "SYSLOG_IDENTIFIER=headroomd"};
  for (const auto& [key, value] :
       {std::pair("FINDING", fields.finding), {"POD", fields.pod}, {"SOURCE", fields.source}}) {
    if (!value.empty()) lines.push_back(fmt::format("HEADROOM_{}={}", key, printable(value)));
  }
  std::vector<iovec> pieces;
  pieces.reserve(lines.size());
  for (std::string& line : lines) pieces.push_back({line.data(), line.size()});
  return sd_journal_sendv(pieces.data(), static_cast<int>(pieces.size())) >= 0;
}

// Calls `visit` for the first few findings of `report` that `other` lacks, and counts the rest in one entry.
template <class Visit>
void for_each_only_in(const v1::Report& report, const v1::Report& other, const char* verb, Visit visit) {
  constexpr int kMostEntries = 20;
  std::set<std::pair<std::string_view, std::string_view>> known;
  for (const v1::Finding& each : other.findings()) known.emplace(each.id(), each.pod());
  int count = 0;
  for (const v1::Finding& each : report.findings()) {
    if (known.contains({each.id(), each.pod()}) || ++count > kMostEntries) continue;
    visit(each, each.has_pod() ? each.id() + " " + each.pod() : each.id());
  }
  if (count > kMostEntries) log(Level::kInfo, fmt::format("{} more findings {}", count - kMostEntries, verb));
}

}  // namespace

void log(Level level, std::string_view message, const LogFields& fields) {
  static const bool kJournal = stderr_is_the_journal();
  const std::string text = printable(message);
  if (kJournal && send_to_journal(level, text, fields)) return;
  const char* label = level == Level::kError ? "error" : level == Level::kWarning ? "warning" : "info";
  std::fputs(fmt::format("{}: {}\n", label, text).c_str(), stderr);
}

void log_changes(const v1::Report& before, const v1::Report& now) {
  for (const v1::Source& source : now.sources()) {
    const bool failed = source.state() == v1::Source::FAILED;
    if (failed == (failed_source(before.sources(), source.name()) != nullptr)) continue;
    log(failed ? Level::kWarning : Level::kInfo,
        failed ? fmt::format("source {} failed: {}", source.name(), source.detail())
               : fmt::format("source {} is back", source.name()),
        {.source = source.name()});
  }
  for_each_only_in(now, before, "appeared", [](const v1::Finding& each, const std::string& title) {
    log(each.severity() == v1::Finding::INFO ? Level::kInfo : Level::kWarning,
        fmt::format("{}: {} Fix: {}", title, each.message(), each.fix()), {each.id(), each.pod()});
  });
  for_each_only_in(before, now, "ended", [](const v1::Finding& each, const std::string& title) {
    log(Level::kInfo, title + " is no longer reported", {each.id(), each.pod()});
  });
}

}  // namespace headroom

#include "agent/report_log.h"

#include <fmt/core.h>

#include <set>

#include "base/serve/log.h"

namespace headroom {
namespace {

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

void log_changes(const v1::Report& before, const v1::Report& now) {
  for (const v1::Source& source : now.sources()) {
    const bool failed = source.state() == v1::Source::FAILED;
    const auto earlier = std::ranges::find(before.sources(), source.name(), &v1::Source::name);
    if (failed == (earlier != before.sources().end() && earlier->state() == v1::Source::FAILED)) continue;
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

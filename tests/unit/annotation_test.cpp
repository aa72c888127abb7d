#include "publish/annotation.h"

#include "tests/support/expect.h"

namespace headroom {
namespace {

TEST_CASE("a summary is worth a write when a fact changes, or a drifting figure moves much") {
  const auto pressure_at = [](const std::string& time) {
    return "forecasts: [{signal: nodefs.available, pressureAt: '1970-01-01T" + time + ":00Z'}]";
  };
  struct Row {
    std::string before, after;
    bool differs;
  };
  constexpr Instant kOneOClock(1h);
  for (const Row& row : std::initializer_list<Row>{
           {"cpu: {exclusiveCpusNow: 4}", "cpu: {exclusiveCpusNow: 4}", false},
           {"cpu: {exclusiveCpusNow: 4}", "cpu: {exclusiveCpusNow: 3}", true},
           {"cpu: {phantomMillis: 0}", "cpu: {}", true},
           {"{}", "findings: [{id: CpusetDrift}]", true},
           {"storage: {writableBytes: 50Gi}", "storage: {writableBytes: 47Gi}", false},
           {"storage: {writableBytes: 50Gi}", "storage: {writableBytes: 40Gi}", true},
           {"storage: {writableBytes: 300Mi}", "storage: {writableBytes: 100Mi}", false},
           {"storage: {writableBytes: 0}", "storage: {}", true},
           {"storage: {promisedBytes: 0}", "storage: {promisedBytes: 20Gi}", true},
           {"{}", pressure_at("01:10"), true},
           {pressure_at("01:10"), pressure_at("01:12"), false},
           {pressure_at("01:10"), pressure_at("01:04"), true},
           {pressure_at("00:10"), pressure_at("01:00"), false},
       }) {
    INFO(row.before, " to ", row.after);
    CHECK(differs_much(from_yaml<v1::NodeSummary>(row.before), from_yaml<v1::NodeSummary>(row.after), kOneOClock) ==
          row.differs);
  }
}

}  // namespace
}  // namespace headroom

#include "summary/annotation.h"

#include "summary/read_back.h"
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

TEST_CASE("no size that pods choose makes a report unreadable") {
  std::string pods = "pods:\n";
  for (int number = 0; number < 12; ++number) {
    pods += fmt::format(R"(
- name: p{}
  labels: {{kubevirt.io: virt-launcher}}
  annotations: {{headroom.internal/writes: {}}}
  containers: [{{requests: {{ephemeral-storage: 1Pi}}}}]
  usage: {{items: [{{kind: VOLUME, device: sda, promisedBytes: {}}}]}})",
                        number, number % 2 == 0 ? "1Pi" : "1Gi", number < 6 ? std::int64_t{1} << 61 : 0);
  }
  const Node node = published_node(Analysis(scene_snapshot({"minor: 34\ndisk: {availableBytes: 30Gi}", pods})));
  const v1::Fleet::Node row = read_report(node, kPublishedAt);
  CHECK(row.agent() == v1::Fleet::Node::FRESH);
  CHECK(row.report().storage().promised_bytes() == std::int64_t{1} << 61);  // the most that release 0.2 reads
}

}  // namespace
}  // namespace headroom

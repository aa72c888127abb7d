// Memory and PID forecasts, who is blamed, and what is remembered afterwards.
#include <bit>
#include <functional>
#include <set>

#include "base/clock.h"
#include "base/text.h"
#include "base/units.h"
#include "storage/host_growth.h"
#include "tests/support/expect.h"
#include "tests/support/scratch.h"

namespace headroom {
namespace {

const std::string kThresholds = "config: {evictionHard: {memory.available: 1Gi, nodefs.available: 10Gi}}";
const std::string kEvicted = "{phase: Failed, reason: Evicted, message: 'The node was low on resource: memory. '}";
const std::string kMemoryPressure = "snapshot: {node: {status: {conditions: [{type: MemoryPressure, status: True}]}}}";

std::string memory_node(std::int64_t available, std::int64_t cache, std::int64_t leaked,
                        const std::string& web_status = "{}") {
  return fmt::format(R"(
pods:
- {{name: leak, priority: 9, containers: [{{}}]}}
- {{name: web, containers: [{{}}], status: {}}}
snapshot:
  gauges: [{{signal: memory.available, capacity: 16Gi, available: {}, reclaimable: {}}}]
  cgroups:
    pods:
    - {{uid: leak, children: [{{id: app}}], workingSetBytes: {}, unreclaimableBytes: {}}}
    - {{uid: web, children: [{{id: app}}], workingSetBytes: 50Mi, unreclaimableBytes: 50Mi}})",
                     web_status, available, cache, leaked + cache, leaked);
}

v1::Report after(int seconds, Timeline& timeline, const std::function<Scene(std::int64_t)>& scene, int from = 0) {
  v1::Report report;
  for (int now = from; now <= seconds; now += 15) report = timeline.at(now, scene(now));
  return report;
}

v1::Report after(int seconds, const std::function<Scene(std::int64_t)>& scene) {
  Timeline timeline;
  return after(seconds, timeline, scene);
}

TEST_CASE("a pod that leaks is named before the threshold, and so is the kubelet's victim") {
  const v1::Report report = after(240, [](std::int64_t t) {
    return Scene{kThresholds, memory_node(5 * kGiB - 10 * kMiB * t, 0, 10 * kMiB * t)};
  });
  CHECK(mismatch(report,
                 "findings: [{id: MemoryPressureForecast, severity: WARNING, cause: Pod, message: ...default/leak is "
                 "using up the memory. default/web would be evicted first...}]") == "");
  CHECK(report.signals(0).pressure().seconds_to_threshold() == doctest::Approx(169.6).epsilon(0.02));
}

TEST_CASE("page cache that fills the memory raises nothing") {
  const v1::Report report = after(390, [](std::int64_t t) {
    return Scene{kThresholds, memory_node(5 * kGiB - 10 * kMiB * t, 10 * kMiB * t, kMiB)};
  });
  CHECK(mismatch(report, "findings: []") == "");
}

TEST_CASE("memory that the host takes is blamed on no pod") {
  const v1::Report report = after(240, [](std::int64_t t) {
    return Scene{kThresholds, memory_node(5 * kGiB - 10 * kMiB * t, 0, kGiB + kMiB * t)};
  });
  CHECK(mismatch(report, "{findings: [{cause: OutsidePods}], signals: [{drivers: []}]}") == "");
}

TEST_CASE("a disk is blamed on a pod only if its growth explains most of the loss") {
  const auto filled_by = [](std::int64_t first, std::int64_t second, std::int64_t host) {
    return after(240, [=](std::int64_t t) {
      return Scene{
          kThresholds, fmt::format("disk: {{availableBytes: {}}}", 20 * kGiB - (first + second + host) * kMiB * t),
          fmt::format("pods: [{{name: a, containers: [{{layer: {}}}]}}, {{name: b, containers: [{{layer: {}}}]}}]",
                      first * kMiB * t + 1, second * kMiB * t + 1),
          fmt::format("snapshot: {{usage: {{hostGrowth: [{{device: sda, path: /var/crash, bytes: {}}}, {{device: sda, "
                      "path: /var/log/journal/x, bytes: {}}}]}}}}",
                      host * kMiB * t * 3 / 4, host * kMiB * t / 4)};
    });
  };
  CHECK(mismatch(filled_by(25, 3, 2), "findings: [{cause: Pod, message: ...default/a is filling...}]") == "");
  CHECK(mismatch(filled_by(14, 2, 14), "findings: [{cause: Pod, message: ...default/a is filling...}]") == "");
  CHECK(mismatch(filled_by(12, 12, 6), "findings: [{cause: SeveralPods}]") == "");
  CHECK(
      mismatch(
          filled_by(0, 1, 29),
          "findings: [{cause: OutsidePods, message: '...outside the pods: /var/crash (+5.10 GiB), the journal...'}]") ==
      "");
}

TEST_CASE("one large write of the host's does not hide a pod that then fills the disk") {
  // The host writes after 30 s, which leaves 2 GiB of room, and the pods begin after a minute.
  const auto causes = [](std::int64_t by_host, std::int64_t first, std::int64_t second, std::int64_t host = 0) {
    std::set<std::string> seen;
    Timeline timeline;
    for (int now = 0; now <= 300; now += 10) {
      const std::int64_t unit = kMiB * std::max(now - 60, 0);
      const std::int64_t available = 12 * kGiB + (now < 30 ? by_host : 0) - (first + second + host) * unit;
      const v1::Report report = timeline.at(
          now,
          {kThresholds, fmt::format("disk: {{availableBytes: {}}}", available),
           fmt::format("pods: [{{name: a, containers: [{{layer: {}}}]}}, {{name: b, containers: [{{layer: {}}}]}}]",
                       first * unit + 1, second * unit + 1)});
      for (const v1::Finding& each : report.findings()) seen.insert(each.cause());
    }
    return join({seen.begin(), seen.end()});
  };
  CHECK(causes(4 * kGiB, 8, 0) == "Pod");
  CHECK(causes(4 * kGiB, 5, 5) == "SeveralPods");
  // Without the host's write, the disk would have lasted for hours.
  CHECK(causes(60 * kGiB, 8, 0) == "OutsidePods");
  CHECK(causes(4 * kGiB, 8, 0, 12) == "OutsidePods");
}

TEST_CASE("a steady writer is foreseen though XFS allocates for it in doubling steps") {
  const auto writing = [](int seconds, std::int64_t room, const std::string& volume) {
    return after(seconds, [&](std::int64_t t) {
      const std::int64_t written = 8 * kMiB * t;
      const auto held = static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(written)));
      return Scene{kThresholds, fmt::format("disk: {{availableBytes: {}}}", 10 * kGiB + room - held),
                   fmt::format("pods: [{{name: a, containers: [{{}}], volumes: [{}], usage: {{items: [{{kind: VOLUME, "
                               "name: data, device: sda, bytes: {}, unwrittenBytes: {}}}]}}}}]",
                               volume, held, held - written)};
    });
  };
  // The step from 2 to 4 GiB comes after 256 s.
  const v1::Report disk = writing(150, 3 * kGiB, "{name: data, emptyDir: {}}");
  CHECK(mismatch(disk, "{findings: [{severity: WARNING, cause: Pod}], storage: {growing: [default/a]}}") == "");
  CHECK(disk.storage().pods(0).growth_bytes_per_second() == doctest::Approx(8 * kMiB));
  // With hardly any room, the threshold is still not met until that step.
  CHECK(writing(150, 2100 * kMiB, "{name: data, emptyDir: {}}").signals(0).pressure().latest_seconds() >= 256 - 150);
  CHECK(writing(150, 90 * kGiB, "{name: data, emptyDir: {sizeLimit: 3Gi}}").storage().limits(0).forecast().alert());
  CHECK(mismatch(writing(150, 90 * kGiB, "{name: data, emptyDir: {}}"), "findings: []") == "");
}

TEST_CASE("an incident outlasts the pressure, with its culprit and its victims") {
  Timeline timeline;
  const auto leaking = [&](std::int64_t t) {
    return Scene{kThresholds, memory_node(5 * kGiB - 10 * kMiB * t, 0, 10 * kMiB * t)};
  };
  const auto calm = [&](std::int64_t) { return Scene{kThresholds, memory_node(5 * kGiB, 0, 0, kEvicted)}; };
  SUBCASE("met at a sample") {
    CHECK(mismatch(after(435, timeline, leaking), "incidents: [{ongoing: true, evicted: []}]") == "");
  }
  SUBCASE("met and relieved between two samples") {
    CHECK(mismatch(after(405, timeline, leaking), "incidents: []") == "");
    timeline.at(420, {kThresholds, memory_node(5 * kGiB, 0, 0), kMemoryPressure});
  }
  SUBCASE("its first victim is listed before the Node has the condition") {
    CHECK(mismatch(after(405, timeline, leaking), "incidents: []") == "");
    timeline.at(420, calm(0));
    timeline.at(435, {kThresholds, memory_node(5 * kGiB, 0, 0, kEvicted), kMemoryPressure});
  }
  CHECK(mismatch(after(3600, timeline, calm, 450),
                 "{findings: [], incidents: [{signal: memory.available, ongoing: false, culprit: default/leak, "
                 "evicted: [default/web]}]}") == "");
  CHECK(mismatch(timeline.at(31 * 86400, calm(0)), "incidents: []") == "");
}

// After default/leak has gone.
std::string second_leak(std::int64_t leaked, const std::string& web_status = "{}") {
  return replace_all(memory_node(5 * kGiB - leaked, 0, leaked, web_status), "leak", "second");
}

TEST_CASE("a second leak is an incident of its own, though the condition lingers from the first") {
  Timeline timeline;
  timeline.at(0, {kThresholds, memory_node(5 * kGiB, 0, 0)});
  timeline.at(15, {kThresholds, memory_node(kGiB / 2, 0, 4 * kGiB + kGiB / 2), kMemoryPressure});
  SUBCASE("with relief between") { timeline.at(30, {kThresholds, second_leak(0), kMemoryPressure}); }
  SUBCASE("and without") {}
  timeline.at(45, {kThresholds, second_leak(4 * kGiB + kGiB / 2), kMemoryPressure});
  CHECK(mismatch(timeline.at(60, {kThresholds, second_leak(4 * kGiB + kGiB / 2, kEvicted), kMemoryPressure}),
                 "incidents: [{culprit: default/leak, evicted: [], ongoing: false}, "
                 "{culprit: default/second, evicted: [default/web], ongoing: true}]") == "");
}

TEST_CASE("an eviction is recorded though the pods could not be listed at the time") {
  Timeline timeline;
  timeline.at(0, {kThresholds, memory_node(5 * kGiB, 0, 0)});
  timeline.at(15, {kThresholds, memory_node(kGiB / 2, 0, 4 * kGiB + kGiB / 2)});
  const auto unlisted = [](std::int64_t) {
    return Scene{kThresholds, memory_node(5 * kGiB, 0, 0), "snapshot: {sources: [{name: pods, state: FAILED}]}"};
  };
  const Scene listed{kThresholds, memory_node(5 * kGiB, 0, 0, kEvicted)};
  const std::string once = "incidents: [{culprit: default/leak, evicted: [default/web]}]";
  after(600, timeline, unlisted, 30);
  CHECK(mismatch(timeline.at(615, listed), once) == "");
  timeline.at(630, unlisted(0));
  CHECK(mismatch(timeline.at(645, listed), once) == "");
}

TEST_CASE("only the last 16 incidents are kept") {
  Timeline timeline;
  v1::Report report;
  for (int turn = 0; turn < 40; ++turn)
    report = timeline.at(turn * 600, {kThresholds, memory_node(turn % 2 == 0 ? 0 : 5 * kGiB, 0, 0)});
  REQUIRE(report.incidents_size() == 16);
  CHECK(report.incidents(15).started().seconds() == Timeline::kStart + 38 * 600);
}

TEST_CASE("the host's growth is what was written since a time, outside what is accounted for") {
  const Scratch root;
  root.write("var/crash/dump", std::string(8 * kMiB, 'x'));
  root.write("srv/a/b/c/d/e/deep", std::string(2 * kMiB, 'x'));
  root.write("var/lib/kubelet/pods/x/file", std::string(16 * kMiB, 'x'));
  GrowthQuery query{"sda", root.path(), root.path(), wall_time() - 1h, {root.path() + "/var/lib/kubelet"}};
  const auto found = HostGrowthFinder(query).look();
  REQUIRE(found.size() == 2);
  CHECK(found[0].path() == "/var/crash");
  CHECK(found[0].bytes() / kMiB == 8);
  CHECK(found[1].path() == "/srv/a/b/c");
  query.since += 2h;
  CHECK(HostGrowthFinder(query).look().empty());
}

}  // namespace
}  // namespace headroom

#include <algorithm>

#include "base/units.h"
#include "tests/support/expect.h"

namespace headroom {
namespace {

std::string disk_with_free(std::int64_t bytes) { return fmt::format("disk: {{availableBytes: {}}}", bytes); }

v1::Signal signal_named(const v1::Report& report, const std::string& name) {
  const auto found = std::ranges::find(report.signals(), name, &v1::Signal::name);
  REQUIRE(found != report.signals().end());
  return *found;
}

TEST_CASE("a threshold is met only below the kubelet's own number") {
  check_reports(
      {},
      {
          {"on the line", disk_with_free(16'106'128'000),
           "{signals: [{threshold: 10737418400}, {threshold: 16106128000, met: false}], storage: {writableBytes: 0}}"},
          {"a byte below", disk_with_free(16'106'127'999),
           "{signals: [{met: false}, {met: true}], findings: [{id: DiskPressureForecast, severity: CRITICAL}]}"},
          {"inodes", "disk: {inodes: 6553600, inodesFree: 327679}",
           "signals: [{met: false}, {name: nodefs.inodesFree, threshold: 327680, met: true}, {}, {met: true}]"},
      });
}

TEST_CASE("naming one hard threshold drops the other defaults") {
  const char* pressure = "findings: [{id: DiskPressureForecast, message: ...imagefs.available...}]";
  const char* unguarded = "{findings: [{id: NoDiskThreshold}], storage: {writableBytes: 12Gi}}";
  const std::string merging = "config: {evictionHard: {memory.available: 500Mi}, mergeDefaultEvictionSettings: true}";
  check_reports(
      {"disk: {availableBytes: 12Gi}"},
      {
          {"none named", "", pressure},
          {"memory named", "config: {evictionHard: {memory.available: 500Mi}}", unguarded},
          {"merged", "minor: 33\n" + merging, pressure},
          {"before merging existed", "minor: 32\n" + merging,
           "findings: [{id: NoDiskThreshold}, {id: UnknownKubeletSetting}]"},
          {"switched off",
           "config: {evictionHard: {memory.available: 1Gi, nodefs.available: 0%, imagefs.available: 100%}}", unguarded},
          {"a soft one guards too",
           "config: {evictionHard: {memory.available: 1Gi}, evictionSoft: {nodefs.available: 2Gi},"
           " evictionSoftGracePeriod: {nodefs.available: 1m}}",
           "{findings: [], storage: {writableBytes: 10Gi}}"},
      });
}

TEST_CASE("allocatable storage ignores what the disk already holds") {
  const char* node = R"(
config: {kubeReserved: {ephemeral-storage: 1Gi}, systemReserved: {ephemeral-storage: 1Gi}}
pods: [{containers: [{layer: 2Gi}]}])";
  check_reports({node},
                {
                    {"one filesystem", "disk: {availableBytes: 30Gi}",
                     "storage: {layout: single, allocatableBytes: 94489280352, writableBytes: 16106126720,"
                     " correctedAllocatableBytes: 18253610368}"},
                    {"never above the kubelet's figure", "disk: {layout: split-image}",
                     "storage: {correctedAllocatableBytes: 94489280352}"},
                    {"images elsewhere", "disk: {availableBytes: 12Gi, layout: split-disk}",
                     "{findings: [], storage: {layout: split-disk, writableBytes: 2147483488},"
                     " signals: [{}, {}, {name: containerfs.available, threshold: 16106128000}]}"},
                    {"layers stay on nodefs", "disk: {layout: split-image}",
                     "{storage: {layout: split-image}, signals: [{}, {}, {name: containerfs.available, threshold: "
                     "10737418400}]}"},
                    {"routine image collection is not yet pressure", "disk: {availableBytes: 15.5Gi}", "findings: []"},
                    {"no filesystems", "", "{findings: [], storage: {writableBytes: null}}"},
                });
}

TEST_CASE("a soft threshold is pressure at once, and eviction after its grace") {
  const char* config = R"(
config:
  evictionHard: {nodefs.available: 1Gi}
  evictionSoft: {nodefs.available: 2Gi}
  evictionSoftGracePeriod: {nodefs.available: 2m})";
  struct Row {
    double seconds;
    std::int64_t free_mib;
    const char* expected;
  };
  Timeline timeline;
  for (const Row& row : std::initializer_list<Row>{
           {0, 1536, "{met: true, pressure: {alert: true}, eviction: {secondsToThreshold: 120}}"},
           {50, 1536, "eviction: {secondsToThreshold: 70}"},
           {180, 1536, "eviction: {alert: true, secondsToThreshold: 0}"},
           {190, 16384, "{met: false, eviction: {alert: false}}"},
           {200, 1536, "eviction: {secondsToThreshold: 120}"},
           {210, 750, "eviction: {alert: true, secondsToThreshold: 0}"},
       }) {
    INFO(row.seconds);
    const v1::Report report = timeline.at(row.seconds, {config, disk_with_free(row.free_mib * kMiB)});
    CHECK(mismatch(signal_named(report, "nodefs.available"), row.expected) == "");
  }
}

TEST_CASE("a threshold that was met stays met until the minimum reclaim is free as well") {
  const auto met_in_turn = [](const Scene& scene, const std::vector<int>& free_mib) {
    Timeline timeline;
    std::string met;
    for (double seconds = 0; const int mib : free_mib) {
      v1::Snapshot snapshot = scene_snapshot(scene);
      merge_yaml(fmt::format("gauges: [{{signal: memory.available, capacity: 4000Mi, available: {}Mi}}]", mib),
                 snapshot);
      const v1::Signal signal = timeline.at(seconds += 10, snapshot).signals(0);
      met += !signal.met()                                                                ? '-'
             : signal.eviction().alert() && signal.eviction().seconds_to_threshold() == 0 ? 'E'
                                                                                          : 'P';
    }
    return met;
  };
  const char* amounts =
      "config: {evictionHard: {memory.available: 1Gi}, evictionMinimumReclaim: {memory.available: 500Mi}}";
  const char* shares =
      "config: {evictionHard: {memory.available: 20%}, evictionMinimumReclaim: {memory.available: 5%}}";
  const char* soft =
      "config: {evictionSoft: {memory.available: 2Gi}, evictionSoftGracePeriod: {memory.available: 15s}}";
  const char* pressed = "snapshot: {node: {status: {conditions: [{type: MemoryPressure, status: True}]}}}";
  // E: the kubelet evicts. P: pressure only.
  CHECK(met_in_turn({amounts}, {1229, 500, 1229, 2048, 1229}) == "-EE--");
  CHECK(met_in_turn({shares}, {900, 400, 900, 1200}) == "-EE-");
  CHECK(met_in_turn({amounts, soft}, {2000, 2100, 2000, 2000, 2000, 2100, 2600}) == "P-PPEE-");
  CHECK(met_in_turn({amounts, pressed}, {500, 1229}) == "EE");
  // The kubelet missed the dip.
  CHECK(met_in_turn({amounts, "minor: 34"}, {500, 1229}) == "E-");
}

TEST_CASE("unused images put off an eviction, but not the pressure") {
  const auto with_image = [](const std::string& image) {
    return "snapshot: {time: '2026-01-01T00:00:00Z', runtime: {images: [" + image + "]}}";
  };
  const char* evicts = "signals: [{met: true, eviction: {alert: true}}, {}]";
  check_reports({"{disk: {capacityBytes: 1000, availableBytes: 50}, snapshot: {usage: {}}}"},
                {
                    {"enough to collect", with_image("{sizeBytes: 450}"),
                     "{signals: [{met: true, eviction: {alert: false}}, {}], storage: {devices: "
                     "[{reclaimableImageBytes: 450}]}}"},
                    {"too little to clear the imagefs line too", with_image("{sizeBytes: 70}"), evicts},
                    {"in use", with_image("{sizeBytes: 450, inUse: true}"), evicts},
                    {"pinned", with_image("{sizeBytes: 450, pinned: true}"), evicts},
                    {"pulled a minute ago", with_image("{sizeBytes: 450, firstSeen: 1767225540}"), evicts},
                });
}

TEST_CASE("one drop of 20Gi, hours ago, is no trend") {
  const v1::Snapshot before = scene_snapshot({disk_with_free(50 * kGiB)});
  const v1::Snapshot after = scene_snapshot({disk_with_free(30 * kGiB)});
  Timeline timeline;
  int alarms = 0;
  for (int minute = 0; minute <= 360; ++minute) {
    alarms += timeline.at(minute * 60, minute < 180 ? before : after).findings_size();
  }
  CHECK(alarms == 0);
}

TEST_CASE("a VM that writes 50 MiB a second is named before the line, and so is its victim") {
  Timeline timeline;
  v1::Report report;
  for (int seconds = 0; seconds <= 200; seconds += 10) {
    const std::int64_t written = 50 * kMiB * seconds;
    report =
        timeline.at(seconds, {disk_with_free(30 * kGiB - written),
                              fmt::format("pods: [{{name: vm, priority: 9, containers: [{{layer: {}}}]}}]", written),
                              "pods: [{name: web, containers: [{layer: 1Mi}]}]"});
  }
  const v1::Signal signal = signal_named(report, "imagefs.available");
  CHECK(signal.pressure().seconds_to_threshold() == doctest::Approx(107).epsilon(0.05));
  CHECK(mismatch(signal, "{met: false, drivers: [default/vm], evictionOrder: [default/web, default/vm]}") == "");
  CHECK(mismatch(report, "findings: [{id: DiskPressureForecast, severity: WARNING}]") == "");
}

}  // namespace
}  // namespace headroom

// Forecasts by owner: what a workload's past excuses, and what it never does.
#include <fmt/format.h>

#include <functional>

#include "base/units.h"
#include "model/workload.h"
#include "tests/support/expect.h"

namespace headroom {
namespace {

constexpr std::int64_t kRoomMiB = 3400;
constexpr int kStep = 10;

struct Run {
  std::string pod;
  std::int64_t mebibytes = 0;
  std::string status = "{}";
};

// What was seen over a stretch of time.
struct Seen {
  std::optional<int> first_info;
  std::optional<int> first_warning;
  std::optional<int> first_steady;
  v1::Report last;
};

class Player {
 public:
  using Stage = std::function<Scene(const std::vector<Run>&)>;
  explicit Player(Stage stage) : stage_(std::move(stage)) {}

  // `runs` gets the seconds since this stretch began.
  Seen play(int seconds, const std::function<std::vector<Run>(std::int64_t)>& runs) {
    Seen seen;
    for (int t = 0; t <= seconds; t += kStep, now_ += kStep) {
      seen.last = timeline_.at(now_, stage_(runs(t)));
      for (const v1::Finding& each : seen.last.findings()) {
        auto& first = each.severity() == v1::Finding::INFO ? seen.first_info : seen.first_warning;
        first = first.value_or(t);
      }
      if (std::ranges::any_of(seen.last.signals(), &v1::Signal::steady))
        seen.first_steady = seen.first_steady.value_or(t);
    }
    return seen;
  }

  // It writes 8 MiB/s up to that size, waits, and then ends as `end` says. With no `end` it is deleted.
  Seen build(const std::string& pod, std::int64_t size, const std::string& end = "{phase: Succeeded}", int wait = 30) {
    const auto writing = static_cast<int>(size / 8);
    const Seen seen = play(writing + wait, [&](std::int64_t t) {
      return std::vector<Run>{{pod, std::min(8 * t, size)}};
    });
    play(90, [&](std::int64_t) { return end.empty() ? std::vector<Run>() : std::vector<Run>{{pod, 0, end}}; });
    return seen;
  }

 private:
  Stage stage_;
  Timeline timeline_;
  int now_ = 0;
};

Scene disk_node(const std::vector<Run>& runs) {
  Scene scene{"config: {evictionHard: {memory.available: 1Gi, nodefs.available: 10Gi}}",
              "pods: [{name: idle, containers: [{layer: 1}]}]"};
  std::int64_t used = 0;
  for (const Run& run : runs) {
    used += run.mebibytes;
    scene.push_back(fmt::format("pods: [{{name: {}, status: {}, containers: [{{layer: {}}}]}}]", run.pod, run.status,
                                run.mebibytes * kMiB + 1));
  }
  scene.push_back(fmt::format("disk: {{availableBytes: {}}}", 10 * kGiB + (kRoomMiB - used) * kMiB));
  return scene;
}

// Each pod has a memory limit of 2,000 MiB, and its status is that of its cgroup's counters.
Scene limited_node(const std::vector<Run>& runs) {
  Scene scene{"pods: [{name: idle, containers: [{}]}]"};
  std::vector<std::string> cgroups;
  for (const Run& run : runs) {
    scene.push_back(fmt::format("pods: [{{name: {}, containers: [{{limits: {{memory: 2000Mi}}}}]}}]", run.pod));
    cgroups.push_back(fmt::format("{{uid: {}, memoryEvents: {}, children: [{{id: app, unreclaimableBytes: {}}}]}}",
                                  run.pod, run.status, run.mebibytes * kMiB));
  }
  scene.push_back(fmt::format("snapshot: {{cgroups: {{pods: [{}]}}}}", fmt::join(cgroups, ", ")));
  return scene;
}

TEST_CASE("runs of one workload share a name, and others do not") {
  for (const char* name : {"build-zjg9x", "build-28914720-x7k2p", "build-3fa94c1", "build7", "1234-build-bcdfg"})
    CHECK(name_stem(name) == "build");
  CHECK(name_stem("build-docs-12") == "build-docs");
  CHECK(name_stem("fill1") == "fill");
  const auto key = [](const std::string& kind, const std::string& owner, const std::string& container) {
    return workload_key(must(Pod::parse(from_yaml<v1::Pod>(
        fmt::format("{{metadata: {{name: any, ownerReferences: [{{controller: true, kind: {}, name: {}}}]}}, "
                    "spec: {{containers: [{{name: {}}}]}}}}",
                    kind, owner, container)))));
  };
  CHECK(key("ReplicaSet", "web-67694f4bc4", "a") == key("ReplicaSet", "web-5d8c", "b"));
  CHECK(key("StatefulSet", "db1", "a") != key("StatefulSet", "db2", "a"));
  CHECK(key("Job", "ci-101", "compile") == key("Job", "ci-102", "compile"));
  CHECK(key("Job", "ci-101", "compile") != key("Job", "ci-102", "upload"));
}

TEST_CASE("a workload's past excuses its own growth, up to that past, and never another's") {
  Player node(disk_node);
  const Seen first = node.build("build-1", 2000);
  CHECK(first.first_warning);
  const Seen second = node.build("build-2", 2100);
  CHECK_FALSE(second.first_warning);
  CHECK_FALSE(second.first_steady);
  CHECK(mismatch(second.last, "signals: [{excused: [default/build-2]}, {}]") == "");

  SUBCASE("another pod gets the notice that it would have had on a quiet node") {
    const Seen fill = node.play(420, [](std::int64_t t) { return std::vector<Run>{{"upload", 8 * t}}; });
    CHECK(fill.first_warning <= 200);
    CHECK(fill.first_steady <= 220);
    CHECK(mismatch(fill.last, "findings: [{message: ...default/upload is filling...}]") == "");
  }
  SUBCASE("also while the workload runs beside it") {
    const Seen fill = node.play(600, [](std::int64_t t) {
      return std::vector<Run>{{"upload", 4 * t}, {"build-3", 8 * (t % 100)}};
    });
    CHECK(fill.first_warning.value_or(600) <= 300);
  }
  SUBCASE("a run that goes beyond it is warned of at once") {
    const Seen runaway = node.play(420, [](std::int64_t t) { return std::vector<Run>{{"build-3", 8 * t}}; });
    CHECK(runaway.first_warning == 290);
    CHECK(runaway.first_steady == 290);
  }
  SUBCASE("and so are two runs that do not fit side by side") {
    const Seen both = node.play(200, [](std::int64_t t) {
      return std::vector<Run>{{"build-3", 8 * t}, {"build-4", 8 * t}};
    });
    CHECK(both.first_warning.value_or(200) <= 120);
  }
}

TEST_CASE("a run teaches its workload only if it gave the space back by itself") {
  const auto warns_after = [](const std::string& end, int wait) {
    Player node(disk_node);
    node.build("build-1", 2400, end, wait);
    return node.build("build-2", 2400).first_warning.has_value();
  };
  CHECK_FALSE(warns_after("{}", 0));
  CHECK_FALSE(warns_after("{phase: Succeeded}", 0));
  CHECK_FALSE(warns_after("", 120));
  CHECK(warns_after("", 0));
  CHECK(warns_after("{phase: Failed, reason: Evicted, message: 'The node was low on resource: x'}", 120));
}

TEST_CASE("a build of 40% of the room is never steady") {
  CHECK_FALSE(Player(disk_node).build("build-1", kRoomMiB * 4 / 10).first_steady);
}

TEST_CASE("heading for a pod's own limit is only worth a note during a warm-up") {
  Player node(limited_node);
  SUBCASE("which clears once memory is flat") {
    const Seen seen = node.play(480, [](std::int64_t t) {
      return std::vector<Run>{{"app", std::min<std::int64_t>(5 * t, 1900)}};
    });
    CHECK(seen.first_info);
    CHECK_FALSE(seen.first_warning);
    CHECK(mismatch(seen.last, "findings: []") == "");
  }
  SUBCASE("a leak that outlasts it is a warning before half of the limit is gone") {
    const Seen seen = node.play(900, [](std::int64_t t) { return std::vector<Run>{{"app", 3 * t / 2}}; });
    CHECK(seen.first_warning.value_or(900) * 3 / 2 < 1000);
    CHECK(mismatch(seen.last,
                   "findings: [{cause: Growing, message: '...At this pace, 1.50 MiB/s, the remaining 650 MiB "
                   "will be used up in about 7m13s...'}]") == "");
  }
  SUBCASE("and so is the next pod of a workload that met that limit") {
    node.play(380, [](std::int64_t t) { return std::vector<Run>{{"app-1", 5 * t}}; });
    node.play(0, [](std::int64_t) { return std::vector<Run>{{"app-1", 0, "{oom: 1, oomKill: 1}"}}; });
    const Seen seen = node.play(300, [](std::int64_t t) { return std::vector<Run>{{"app-2", 5 * t}}; });
    CHECK(seen.first_warning.value_or(300) <= 220);
    CHECK(mismatch(seen.last, "findings: [{message: ...has met that limit before...}]") == "");
  }
}

TEST_CASE("a leak is followed among any number of fuller pods") {
  const Seen seen = Player(limited_node).play(300, [](std::int64_t t) {
    std::vector<Run> runs{{"leak", 5 * t}};
    for (char letter = 'a'; letter <= 't'; ++letter) runs.push_back({std::string("full") + letter, 1900});
    return runs;
  });
  CHECK(mismatch(seen.last, "findings: [{id: MemoryLimitForecast, pod: default/leak}]") == "");
}

TEST_CASE("a deleted file is a warning only if it grows or is a real share of the room") {
  const auto severity = [](std::int64_t first, std::int64_t per_second) {
    Player node([](const std::vector<Run>& runs) {
      return Scene{"disk: {availableBytes: 60Gi}",
                   fmt::format("pods: [{{usage: {{items: [{{kind: DELETED, device: sda, bytes: {}}}]}}}}]",
                               runs[0].mebibytes * kMiB)};
    });
    const Seen seen = node.play(120, [&](std::int64_t t) { return std::vector<Run>{{"", first + per_second * t}}; });
    return seen.last.findings(0).severity();
  };
  CHECK(severity(2000, 0) == v1::Finding::INFO);
  CHECK(severity(2000, 1) == v1::Finding::WARNING);
  CHECK(severity(9000, 0) == v1::Finding::WARNING);
}

TEST_CASE("a persistent volume that fills is foreseen") {
  Player node([](const std::vector<Run>& runs) {
    return Scene{"pods: [{containers: [{}]}]",
                 fmt::format("snapshot: {{volumes: [{{podUid: pod, name: data, filesystem: {{capacityBytes: 4000Mi, "
                             "availableBytes: {}Mi}}}}]}}",
                             4000 - runs[0].mebibytes)};
  });
  CHECK_FALSE(node.play(300, [](std::int64_t) { return std::vector<Run>{{"", 3000}}; }).first_warning);
  const Seen seen = node.play(300, [](std::int64_t t) { return std::vector<Run>{{"", 3000 + 2 * t}}; });
  CHECK(seen.first_warning.value_or(300) <= 230);
  CHECK(mismatch(seen.last, "findings: [{id: VolumeFullForecast, cause: Growing}]") == "");
}

TEST_CASE("the memory of workloads is bounded, and forgets the oldest first") {
  v1::Snapshot snapshot = scene_snapshot(disk_node({}));
  *snapshot.mutable_time() = to_timestamp(from_unix(Timeline::kStart));
  for (int number = 0; number < 600; ++number) {
    v1::History& history = *snapshot.mutable_history();
    if (number < 500) (*history.mutable_pasts())[fmt::format("old{}", number)].set_time(Timeline::kStart - 1 - number);
    if (number >= 100) continue;
    v1::History::Holding& gone = (*history.mutable_holdings())[fmt::format("{}/memory", number)];
    gone.set_past(fmt::format("new{}", number));
    gone.set_peak(kGiB);
  }
  const Analysis analysis(snapshot);
  CHECK(analysis.history.pasts_size() == 512);
  CHECK(analysis.history.holdings().empty());
  CHECK(analysis.history.pasts().at("new99").returned() == kGiB);
  CHECK(analysis.history.pasts().contains("old411"));
  CHECK_FALSE(analysis.history.pasts().contains("old412"));
}

}  // namespace
}  // namespace headroom

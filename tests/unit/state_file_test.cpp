#include "agent/state_file.h"

#include "base/file.h"
#include "tests/support/expect.h"
#include "tests/support/scratch.h"

namespace headroom {
namespace {

constexpr double kBootedAt = 1'700'000'000;

BootClock clock_of(const char* boot, double booted, double now) {
  return {boot, from_unix(kBootedAt + booted), from_unix(kBootedAt + now)};
}
BootClock soon_after_saving() { return clock_of("boot", 0, 1000); }

// The samples stand for files on users' nodes: add to them, and never rewrite them.
std::string stored_sample(const std::string& name) {
  return must(read_file(HEADROOM_TESTS_DIR "/unit/samples/" + name));
}

TEST_CASE("state files of version 1 still open") {
  CHECK(mismatch(must(decode_state(stored_sample("state-v1.json"), soon_after_saving())), R"(
series:
  signal/nodefs.available: {times: [1700000970, 1700000980, 1700000990], values: [300, 200, 100], alerting: true}
firstSeen: {finding/CpusetDrift/default/db: 1700000900})") == "");
  CHECK(must(decode_state(stored_sample("state-v1-empty.json"), soon_after_saving())).series().empty());
}

TEST_CASE("saved times follow a step of the clock, and findings do not outlast a gap") {
  struct Row {
    std::string name;
    BootClock clock;
    double moved_by;
    bool findings_kept;
  };
  for (const Row& row : std::initializer_list<Row>{
           {"jitter", clock_of("boot", 0.5, 1000), 0, true},
           {"an hour forward", clock_of("boot", 3600, 4600), 3600, true},
           {"an hour back", clock_of("boot", -3600, -2600), -3600, true},
           {"an hour stopped", clock_of("boot", 0, 4600), 0, false},
           {"a reboot", clock_of("another", 1000, 1030), 0, false},
           {"a reboot, after a clock that was ahead", clock_of("another", -6210, -6200), -7200, false},
       }) {
    INFO(row.name);
    const v1::History history = must(decode_state(stored_sample("state-v1.json"), row.clock));
    CHECK(history.series().at("signal/nodefs.available").times(0) == kBootedAt + 970 + row.moved_by);
    CHECK(history.first_seen().empty() != row.findings_kept);
    for (const auto& [key, since] : history.first_seen()) CHECK(since == kBootedAt + 900 + row.moved_by);
  }
}

TEST_CASE("an incident is saved at once when it begins or gains a name, but not as it lasts") {
  const auto differ = [](const std::string& before, const std::string& now) {
    return incidents_differ(from_yaml<v1::History>("incidents: " + before),
                            from_yaml<v1::History>("incidents: " + now));
  };
  CHECK(differ("[]", "[{signal: pid.available}]"));
  CHECK(differ("[{}]", "[{culprit: a/b}]"));
  CHECK(differ("[{evicted: [a/b]}]", "[{evicted: [a/b, a/c]}]"));
  CHECK_FALSE(differ("[{ended: '1970-01-01T00:00:00Z'}]", "[{ended: '1970-01-01T00:00:10Z'}]"));
}

TEST_CASE("a damaged state file is set aside, and the next save opens") {
  const std::string sound = stored_sample("state-v1.json");
  for (const std::string& damaged : std::initializer_list<std::string>{
           "",
           sound.substr(0, sound.size() / 2),
           R"({"formatVersion": 2})",
           R"({"formatVersion": 1, "history": {"series": {"s": {"times": [2, 1], "values": [1, 1]}}}})",
           R"({"formatVersion": 1, "history": {"series": {"s": {"times": [1, 2], "values": [1]}}}})",
       }) {
    const Scratch directory;
    directory.write("state.json", damaged);
    StateFile file(directory.path());
    CHECK(file.load(soon_after_saving()).series().empty());
    CHECK(must(read_file(directory / "state.json.damaged")) == damaged);
    file.save(must(decode_state(sound, soon_after_saving())), soon_after_saving());
    CHECK(file.load(soon_after_saving()).series().size() == 1);
  }
}

}  // namespace
}  // namespace headroom

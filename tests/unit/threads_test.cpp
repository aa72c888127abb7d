// Our own threaded code, used from several threads at once. It shows most under ThreadSanitizer.
#include <doctest/doctest.h>

#include <future>
#include <thread>

#include "base/guard.h"
#include "base/latest.h"
#include "base/wake_signal.h"
#include "storage/monitor.h"
#include "tests/support/scratch.h"

namespace headroom {
namespace {

// Only reached if a test is failing.
constexpr Seconds kForEver = 10min;

TEST_SUITE("threads") {
  TEST_CASE("a wake is never lost, and a stop ends every sleep") {
    constexpr int kTurns = 200;
    WakeSignal ping;
    WakeSignal pong;
    int turns = 0;  // guarded by the signals alone
    std::thread other([&] {
      for (; ping.sleep(kForEver); pong.wake()) ++turns;
    });
    for (int turn = 1; turn <= kTurns; ++turn) {
      ping.wake();
      pong.sleep(kForEver);
      CHECK(turns == turn);
    }
    ping.stop();
    other.join();
    CHECK_FALSE(ping.sleep(kForEver));
  }

  TEST_CASE("readers of the latest value see whole ones, never older than before") {
    constexpr int kLast = 2000;
    Latest<std::vector<int>> latest;
    CHECK_FALSE(latest.get());
    const auto read_to_the_end = [&] {
      for (int seen = 0; seen < kLast; std::this_thread::yield()) {
        const auto value = latest.get();
        if (!value) continue;
        if (value->front() < seen || value->front() != value->back()) return false;
        seen = value->front();
      }
      return true;
    };
    auto first = std::async(std::launch::async, read_to_the_end);
    auto second = std::async(std::launch::async, read_to_the_end);
    for (int i = 1; i <= kLast; ++i) latest.set(std::make_shared<std::vector<int>>(16, i));
    CHECK(first.get());
    CHECK(second.get());
  }

  TEST_CASE("a hung call costs one thread, and the guard works again once it returns") {
    HangGuard guard(500ms);
    std::promise<void> release;
    int later_calls = 0;
    const auto later = [&]() -> Result<int> { return ++later_calls; };
    CHECK(guard.run<int>([]() -> Result<int> { return absence("gone"); }).error().absent);
    CHECK_FALSE(guard.run<int>([released = release.get_future().share()]() -> Result<int> {
      released.wait();
      return 0;
    }));
    CHECK_FALSE(guard.run<int>(later));
    CHECK(later_calls == 0);
    release.set_value();
    while (!guard.run<int>(later)) std::this_thread::yield();
    CHECK(later_calls == 1);
  }

  TEST_CASE("the usage monitor answers while its trees and its targets change") {
    const Scratch disk;
    for (const char* file : {"still/a", "still/b/c", "busy/log"}) disk.write(file, "data");
    const auto target = [&](const char* name) { return UsageTarget{.root = {disk / name, name}, .name = name}; };
    const auto no_processes = [] { return std::vector<OwnedProcess>(); };
    const std::jthread writer([&](const std::stop_token& stop) {
      for (int i = 0; !stop.stop_requested(); ++i) {
        disk.write("busy/" + std::to_string(i % 20), "data");
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
      }
    });
    UsageMonitor monitor(disk / "proc", true);
    for (int round = 0; round < 12; ++round) {
      DeviceTargets wanted{disk.path(), {target("still")}};
      if (round % 2 == 0) wanted.targets.push_back(target("busy"));
      // Another device's name retires the worker and starts a new one.
      monitor.set_targets({{std::to_string(round / 4), wanted}}, no_processes);
      monitor.await_measured(kForEver);
      v1::DiskUsage usage;
      CHECK(monitor.read(usage));
      REQUIRE(usage.pods_size() == std::ssize(wanted.targets));
      for (const v1::DiskUsage::Pod& pod : usage.pods()) {
        REQUIRE_FALSE(pod.incomplete());
        if (pod.uid() == "still") CHECK(pod.items(0).inodes() == 4);
      }
    }
  }
}

}  // namespace
}  // namespace headroom

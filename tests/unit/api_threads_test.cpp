// The threads that talk to the API server and to watchers, in simulated time. They show most under ThreadSanitizer.
#include <mutex>

#include "agent/watcher.h"
#include "base/document/json.h"
#include "kube/node_view.h"
#include "publish/publisher.h"
#include "tests/support/expect.h"
#include "tests/support/fake_clock.h"

namespace headroom {
namespace {

class ScriptedApi final : public Api {
 public:
  explicit ScriptedApi(std::function<ApiReply(const ApiRequest&)> script) : script_(std::move(script)) {}
  ApiReply send(const ApiRequest& request) override { return script_(request); }

 private:
  std::function<ApiReply(const ApiRequest&)> script_;
};

class CountingWatcher final : public Watcher<int> {
 public:
  using Watcher::Watcher;

  std::atomic<int> written = 0;
  std::atomic<bool> pending = false;
  std::atomic<bool> cancelled = false;
  std::atomic<int> ends = 0;

 private:
  void write(const int& report) override {
    written = report;
    pending = true;
  }
  void cancel() override { cancelled = true; }
  void end() override { ++ends; }
};

ApiReply stream(const ApiRequest& request, const std::string& body) {
  request.on_data("");
  request.on_data(body);
  return {200};
}

TEST_SUITE("threads") {
  TEST_CASE("a slow watcher skips reports but gets the last, and one that stops reading is dropped") {
    constexpr int kLast = 2000;
    const FakeClock clock;
    CountingWatcher watcher(clock);
    std::jthread reader([&] {
      while (watcher.written < kLast)
        watcher.pending.exchange(false) ? watcher.on_written(true) : std::this_thread::yield();
    });
    for (int report = 1; report <= kLast; ++report) watcher.offer(report);
    reader.join();
    watcher.offer(kLast + 1);
    CHECK_FALSE(watcher.cancelled);
    clock.advance(CountingWatcher::kStalledAfter + 1s);
    watcher.offer(kLast + 2);
    CHECK(watcher.cancelled);
    std::jthread([&] { watcher.on_cancelled(); }).join();
    watcher.on_written(false);
    CHECK(watcher.ends == 1);
  }

  TEST_CASE("a watch that stalls is given up within its timeout, and an expired one is listed again") {
    const FakeClock clock;
    std::atomic<int> lists = 0;
    std::atomic<int> watches = 0;
    std::atomic<double> longest_wait = 0;
    const auto script = [&](const ApiRequest& request) -> ApiReply {
      if (!contains(request.path, "/pods")) return {403};
      if (!contains(request.path, "watch=true")) {
        return stream(request, R"({"metadata": {"resourceVersion": "1"}, "items": [{"metadata": {"name": "list-)" +
                                   std::to_string(++lists) + R"("}}]})");
      }
      if (++watches == 2) return {410};
      longest_wait = std::max<double>(longest_wait, request.timeout.count());
      request.on_data("");
      clock.advance(request.timeout);
      return {0, "timed out"};
    };
    const NodeView view(
        {.connect = [&] { return std::make_unique<ScriptedApi>(script); }, .node_name = "w0", .clock = clock});
    yield_until([&] { return view.pods().value.size() == 1 && watches > 3 && !view.node().problem.empty(); });
    CHECK(mismatch(view.pods().value[0]->object, "metadata: {name: list-2}") == "");
    CHECK(view.pods().problem == "");
    CHECK(longest_wait <= 130);
  }

  TEST_CASE("the publisher keeps its pace while samples flap, and ends on the last") {
    const auto sample = [](const char* disk) {
      return std::make_shared<const Analysis>(scene_snapshot({"machine: {cpus: 4}", disk}));
    };
    const std::array samples{sample("disk: {}"), sample("disk: {availableBytes: 1Gi}")};
    const FakeClock clock;
    Latest<Analysis> latest;
    std::mutex mutex;
    auto node = from_yaml<v1::Node>("metadata: {name: w0}");
    std::vector<Uptime> writes;
    const auto script = [&](const ApiRequest& request) -> ApiReply {
      const std::lock_guard lock(mutex);
      writes.push_back(clock.steady());
      node.mutable_metadata()->set_resource_version(std::to_string(writes.size()));
      return {decode_document(request.body, node) ? 200 : 400};
    };
    const auto watched = [&]() -> Result<v1::Node> {
      const std::lock_guard lock(mutex);
      return node;
    };
    Pacer pacer(1);
    pacer.add(publish_node_status(false, 1));
    {
      Publisher publisher(
          {std::make_unique<ScriptedApi>(script), std::move(pacer), latest, watched, [](const std::string&) {}, clock});
      for (std::size_t turn = 0; publisher.writes_ok() < 20; ++turn) {
        latest.set(samples[turn % 2]);
        publisher.wake();
        std::this_thread::yield();
      }
      latest.set(samples[1]);
      yield_until([&] { return condition_holds(watched()->status().conditions(), "DiskPressureForecast"); });
      CHECK(publisher.writes_failed() == 0);
    }
    for (std::size_t i = 6; i < writes.size(); ++i) CHECK((writes[i] - writes[i - 6]).count() >= 60);
  }
}

}  // namespace
}  // namespace headroom

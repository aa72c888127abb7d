#include "publish/pacer.h"

#include "base/document/json.h"
#include "base/text.h"
#include "model/names.h"
#include "publish/node_patch.h"
#include "tests/support/expect.h"

namespace headroom {
namespace {

constexpr const char* kFullDisk = "disk: {availableBytes: 1Gi}";
constexpr const char* kPinnedPod = "pods: [{containers: [{requests: {cpu: 200m}, cpuset: 0}]}]";

std::unique_ptr<Analysis> sample_with(const std::string& layer = "") {
  return std::make_unique<Analysis>(scene_snapshot(
      {"{machine: {cpus: 4}, config: {cpuManagerPolicy: static, reservedSystemCPUs: 0}, disk: {availableBytes: 60Gi}}",
       "{minor: 34, snapshot: {cgroups: {}}}", layer}));
}

// A plan, and an API server that keeps what it is sent, in simulated time.
struct Publishing {
  struct Write {
    double time;
    ApiRequest request;
  };

  struct Options {
    bool taint;
    bool extended_resource;
  };

  explicit Publishing(Options options = {}) {
    node.mutable_metadata()->set_name("node");
    plan.add(publish_node_status(options.extended_resource, 1));
    plan.add(publish_taint(options.taint));
    plan.add(publish_events());
  }

  void run(const Analysis& sample, int seconds) {
    plan.update(sample);
    for (; seconds > 0; --seconds, ++now) {
      while (const auto request = plan.next(node, {Uptime(Seconds(now)), from_unix(Timeline::kStart + now)})) {
        writes.push_back({now, *request});
        if (reply.ok() && !request->path.ends_with("/events"))
          REQUIRE(error_of(decode_document(request->body, node)) == "");
        CHECK(static_cast<bool>(plan.finish(reply, Uptime(Seconds(now)))) == reply.ok());
      }
    }
  }

  std::vector<double> times(std::string_view path_end = "") const {
    std::vector<double> found;
    for (const Write& write : writes) {
      if (write.request.path.ends_with(path_end)) found.push_back(write.time);
    }
    return found;
  }

  // The shortest time that holds `count` of the writes.
  double tightest(std::size_t count, std::string_view path_end = "") const {
    const std::vector<double> all = times(path_end);
    REQUIRE(all.size() >= count);
    double span = now;
    for (std::size_t i = count; i <= all.size(); ++i) span = std::min(span, all[i - 1] - all[i - count]);
    return span;
  }

  Pacer plan{1};
  v1::Node node;
  ApiReply reply{200};
  double now = 0;
  std::vector<Write> writes;
};

TEST_CASE("a quiet node writes at most once in five minutes, though its disk wavers") {
  Publishing api;
  const auto one = sample_with();
  const auto other = sample_with("disk: {availableBytes: 59Gi}");
  for (int minute = 0; minute < 60; ++minute) api.run(minute % 2 == 0 ? *one : *other, 60);
  CHECK(api.tightest(2) >= 300);
  CHECK(api.writes.size() >= 10);
  CHECK(mismatch(api.node,
                 "status: {conditions: [{status: False, lastTransitionTime: '2023-11-14T22:13:20Z'}, {status: False}, "
                 "{status: Unknown}]}") == "");
}

TEST_CASE("a flapping node writes at most six times a minute") {
  Publishing api({.taint = true, .extended_resource = true});
  const auto calm = sample_with();
  const auto troubled = sample_with(fmt::format("{}\n{}", kFullDisk, kPinnedPod));
  SUBCASE("when writes succeed") {}
  SUBCASE("when they conflict") { api.reply.status = 409; }
  for (int turn = 0; turn < 200; ++turn) api.run(turn % 2 == 0 ? *calm : *troubled, 3);
  CHECK(api.tightest(7) > 60);
}

TEST_CASE("a change waits for the hold-down, and then only the newest state is sent") {
  Publishing api;
  api.run(*sample_with(), 1);
  api.run(*sample_with(kFullDisk), 5);
  api.run(*sample_with(kPinnedPod), 60);
  CHECK(api.times("/status") == std::vector<double>{0, 15});
  CHECK(mismatch(api.node, "status: {conditions: [{status: True, reason: PhantomCpuRequest}, {status: False}, {}]}") ==
        "");
}

TEST_CASE("a failing server is tried ever more seldom, and Retry-After is obeyed") {
  Publishing api;
  const auto sample = sample_with();
  SUBCASE("an outage") {
    api.reply = {};
    api.run(*sample, 600);
    CHECK(api.writes.size() <= 7);
    CHECK(api.tightest(2) >= 10);
  }
  SUBCASE("429") {
    api.reply = {429, "", 90s};
    api.run(*sample, 100);
    CHECK(api.times() == std::vector<double>{0, 90});
  }
  api.reply = {200};
  api.run(*sample, 400);
  CHECK(api.node.status().conditions_size() == 3);
}

TEST_CASE("the taint follows the forecast, stays while that is unknown, and spares others' taints") {
  Publishing api({.taint = true});
  api.node.mutable_spec()->add_taints()->set_key("theirs");
  api.run(*sample_with(kFullDisk), 60);
  CHECK(has_forecast_taint(api.node));
  api.run(*sample_with("snapshot: {filesystems: [], sources: [{name: filesystems, state: FAILED}]}"), 60);
  CHECK(mismatch(api.node,
                 "{spec: {taints: [{}, {effect: NoSchedule}]}, status: {conditions: [{}, {status: Unknown}, {}]}}") ==
        "");
  api.run(*sample_with(), 60);
  CHECK(mismatch(api.node, "spec: {taints: [{key: theirs}]}") == "");
}

TEST_CASE("the taint outlasts the forecast until the kubelet has had time to report its pressure") {
  Publishing api({.taint = true});
  api.run(*sample_with(kFullDisk), 60);
  api.run(*sample_with(), 25);
  CHECK(has_forecast_taint(api.node));
  api.run(*sample_with(), 10);
  CHECK_FALSE(has_forecast_taint(api.node));
}

TEST_CASE("without the option no taint is set, and an old one is lifted") {
  Publishing api;
  api.node.mutable_spec()->add_taints()->set_key(kForecastTaint);
  api.run(*sample_with(kFullDisk), 60);
  CHECK_FALSE(has_forecast_taint(api.node));
}

TEST_CASE("the extended resource is put back when the kubelet zeroes it") {
  Publishing api({.extended_resource = true});
  api.run(*sample_with(), 20);
  (*api.node.mutable_status()->mutable_capacity())[kExclusiveCpusResource] = "0";
  api.run(*sample_with(), 1);
  CHECK(api.node.status().capacity().at(kExclusiveCpusResource) == "3");
}

TEST_CASE("a finding that lasts, or soon returns, gets one Event") {
  Publishing api;
  api.run(*sample_with(kPinnedPod), 1200);
  api.run(*sample_with(), 60);
  api.run(*sample_with(kPinnedPod), 60);
  CHECK(api.times("/events").size() == 1);
}

}  // namespace
}  // namespace headroom

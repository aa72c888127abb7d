#include "publish/publisher.h"

#include "kube/objects.h"

namespace headroom {

void Publisher::run() {
  std::weak_ptr<const Analysis> planned;
  std::string watched_version;
  v1::Node node;  // from the watch, or from the reply to our own patch while the watch lags
  // Each sample wakes it too.
  for (Seconds pause = 2s; options_.clock.sleep(signal_, std::exchange(pause, 2s));) {
    if (const auto sample = options_.samples.get(); sample && sample != planned.lock()) {
      options_.pacer.update(*sample);
      planned = sample;
    }
    auto watched = options_.watched_node();
    if (!watched) continue;
    if (!node.has_metadata() || watched->metadata().resource_version() != watched_version) {
      node = *std::move(watched);
      watched_version = node.metadata().resource_version();
    }
    send_due(node);
    const Uptime now = options_.clock.steady();
    pause = options_.pacer.next_turn(now, now + 20s) - now;
  }
}

void Publisher::send_due(v1::Node& node) {
  const Clock& clock = options_.clock;
  while (auto request = options_.pacer.next(node, {clock.steady(), clock.wall()})) {
    request->stop = &signal_.stopped();
    const ApiReply reply = options_.api->send(*request);
    if (signal_.stopped()) return;
    const Status outcome = options_.pacer.finish(reply, clock.steady());
    if (!request->body.empty()) ++(outcome ? writes_ok_ : writes_failed_);
    if (outcome) {
      const auto json = Json::parse(reply.body);
      if (json && (*json)["kind"].text() == "Node") node = decode_node(*json).value_or(node);
    } else if (const std::string problem =
                   fmt::format("{} {}: {}", request->method, request->path, outcome.error().message);
               reply.status != 409 && std::exchange(last_problem_, problem) != problem) {
      options_.on_failure(problem);
    }
  }
}

}  // namespace headroom

#include "agent/publisher.h"

#include "agent/log.h"
#include "base/clock.h"
#include "kube/objects.h"

namespace headroom {

Publisher::Publisher(std::shared_ptr<Credentials> credentials, const NodeView& view, const Latest<NodeSample>& latest,
                     PublishOptions options, WriteCounts& counts)
    : view_(view),
      latest_(latest),
      counts_(counts),
      plan_(options, std::random_device()()),
      client_(std::move(credentials), &signal_.stopped()),
      thread_([this] { run(); }) {}

void Publisher::run() {
  constexpr double kLookAgainSeconds = 2;
  std::weak_ptr<const NodeSample> planned;
  std::string watched_version;
  v1::Node node;  // from the watch, or from the reply to our own patch while the watch lags
  while (signal_.sleep(kLookAgainSeconds)) {
    if (const auto sample = latest_.get(); sample && sample != planned.lock()) {
      plan_.set_sample(*sample);
      planned = sample;
    }
    Observed<v1::Node> observed = view_.node();
    if (!observed.problem.empty()) continue;
    if (observed.value.metadata().resource_version() != watched_version) {
      node = std::move(observed.value);
      watched_version = node.metadata().resource_version();
    }
    send_due(node);
  }
}

void Publisher::send_due(v1::Node& node) {
  while (const auto request = plan_.next(node, steady_seconds(), wall_seconds())) {
    const ApiReply reply = client_.send(*request);
    if (signal_.stopped()) return;
    plan_.finish(reply, steady_seconds());
    ++(reply.ok() ? counts_.ok : counts_.failed);
    if (reply.ok()) {
      const auto json = Json::parse(reply.body);
      if (json && (*json)["kind"].text() == "Node") node = decode_node(*json).value_or(node);
    } else if (const std::string problem = fmt::format("{} {}: {}", request->method, request->path, reply.problem());
               reply.status != 409 && std::exchange(last_problem_, problem) != problem) {
      log(Level::kWarning, "a write to the API server failed: " + problem);
    }
  }
}

}  // namespace headroom

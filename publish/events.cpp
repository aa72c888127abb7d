#include <map>

#include "base/document/writer.h"
#include "publish/publication.h"

namespace headroom {
namespace {

struct NodeEvent {
  std::string key() const { return reason + "/" + (identity.empty() ? subject.dump() : identity); }

  std::string reason;
  std::string note;
  JsonValue subject;
  std::string identity;
};

// `kubectl describe` looks for a static pod's Events by the UID that the kubelet knows, not by its mirror's.
JsonValue event_subject(const NodeState& node, const std::string& name) {
  for (const auto& listed : node.listed_pods()) {
    const v1::Pod& pod = listed->object;
    if (qualified_name(pod.metadata()) != name) continue;
    return {{"apiVersion", "v1"},
            {"kind", "Pod"},
            {"name", pod.metadata().name()},
            {"namespace", namespace_of(pod.metadata())},
            {"uid", uid_on_node(pod)}};
  }
  const v1::ObjectMeta& own = node.readings().node().metadata();
  return {{"apiVersion", "v1"}, {"kind", "Node"}, {"name", own.name()}, {"uid", own.uid()}};
}

class Events final : public Publication {
 public:
  void update(const Analysis& sample) override {
    wanted_.clear();
    // An estimate does not have the UIDs that the API server knows.
    if (sample.node.gap_of(Source::kPodList) || sample.node.gap_of(Source::kNode)) return;
    std::vector<NodeEvent> others;
    for (const TrackedFinding& each : sample.finding_set.findings) {
      if (!each.settled || each.silenced || each.severity() == v1::Finding::INFO) continue;
      const std::string id(each.kind->id);
      if (each.reason.empty()) {
        others.push_back({id, each.message + " " + each.fix, event_subject(sample.node, each.pod), each.identity});
        continue;
      }
      // A forecast comes first: it will not wait for the write budget.
      wanted_.push_back({id, each.message, event_subject(sample.node, each.culprit)});
      if (!each.victim.empty())
        wanted_.push_back({"EvictionForecast", each.message, event_subject(sample.node, each.victim)});
    }
    std::ranges::move(others, std::back_inserter(wanted_));
  }

  // Through the core API: a node's own identity may not create Events in events.k8s.io.
  std::optional<ApiRequest> next(const v1::Node& node, Now now) override {
    const NodeEvent* unsent = nullptr;
    for (const NodeEvent& event : wanted_) {
      const auto sent = sent_.find(event.key());
      if (sent != sent_.end()) sent->second = now.steady;
      if (sent == sent_.end() && unsent == nullptr) unsent = &event;
    }
    // A finding that comes back sooner gets no second Event.
    std::erase_if(sent_, [&](const auto& entry) { return now.steady - entry.second > 10min; });
    if (unsent == nullptr) return std::nullopt;
    sending_ = unsent->key();
    const std::string host = shorten(node.metadata().name(), 120);
    return ApiRequest{
        fmt::format("/api/v1/namespaces/{}/events", url_escape(unsent->subject.value("namespace", "default"))), "POST",
        "application/json",
        json_text({{"apiVersion", "v1"},
                   {"kind", "Event"},
                   {"metadata", {{"generateName", "headroom-"}}},
                   {"type", "Warning"},
                   {"reason", unsent->reason},
                   {"message", shorten(printable(unsent->note), 1000)},
                   {"involvedObject", unsent->subject},
                   {"count", 1},
                   {"firstTimestamp", format_instant(now.wall)},
                   {"lastTimestamp", format_instant(now.wall)},
                   {"source", {{"component", "headroomd"}, {"host", host}}},
                   {"reportingComponent", "headroom.internal/agent"},
                   {"reportingInstance", host}})};
  }

  Status finish(const ApiReply& reply, Uptime now) override {
    // The pod's namespace is going, or the Event is refused as such: sending it again cannot help.
    const bool hopeless = reply.status == 400 || reply.status == 403 || reply.status == 404 || reply.status == 422;
    if (reply.ok() || hopeless) sent_[sending_] = now;
    return reply.outcome();
  }

  Seconds hold_down() const override { return 0s; }
  // Events leave room for the Node's own writes.
  std::optional<std::size_t> budget() const override { return 4; }

 private:
  std::vector<NodeEvent> wanted_;
  std::map<std::string, Uptime> sent_;  // with the last time that each still held
  std::string sending_;
};

}  // namespace

std::unique_ptr<Publication> publish_events() { return std::make_unique<Events>(); }

}  // namespace headroom

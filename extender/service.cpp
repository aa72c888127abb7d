#include "extender/service.h"

#include <condition_variable>
#include <mutex>

#include "base/serve/exposition.h"
#include "base/serve/log.h"
#include "base/text.h"
#include "extender/ledger.h"
#include "extender/wire.h"
#include "kube/objects.h"
#include "kube/reflector.h"

namespace headroom {

struct SharedLedger {
  const Clock& clock;
  std::mutex mutex;
  Ledger ledger;
  std::condition_variable hold_settled;
};

class LedgerSink : public ObjectSink {
 public:
  LedgerSink(SharedLedger& shared, const char* resource) : shared_(shared), resource_(resource) {}

  void set_problem(const std::string& problem) override {
    if (current_.exchange(problem.empty()) != problem.empty() || (!listed_ && !problem.empty())) {
      log(problem.empty() ? Level::kInfo : Level::kWarning,
          fmt::format("the watch of {} {}", resource_, problem.empty() ? "is current" : "failed: " + problem));
    }
  }
  void expire() override {
    Uptime never = Uptime::max();
    expired_at_.compare_exchange_strong(never, shared_.clock.steady());
  }
  bool listed() const { return listed_; }
  bool current() const {
    constexpr Seconds kRoutineRelist = 5s;
    return current_ && shared_.clock.steady() - kRoutineRelist < expired_at_.load();
  }

 protected:
  void update(const std::function<void(Ledger&, Instant)>& change) {
    const std::lock_guard lock(shared_.mutex);
    const std::uint64_t settled = shared_.ledger.holds_settled();
    change(shared_.ledger, shared_.clock.wall());
    if (shared_.ledger.holds_settled() != settled) shared_.hold_settled.notify_all();
  }
  Uptime steady_now() const { return shared_.clock.steady(); }
  void mark_listed() {
    expired_at_ = Uptime::max();
    listed_ = current_ = true;
  }

 private:
  SharedLedger& shared_;
  const char* resource_;
  std::atomic<bool> listed_ = false;
  std::atomic<bool> current_ = false;
  std::atomic<Uptime> expired_at_ = Uptime::max();
};

class NodeSink final : public LedgerSink {
 public:
  explicit NodeSink(SharedLedger& shared) : LedgerSink(shared, "nodes") {}

  void begin_list() override { names_.clear(); }
  Status add_listed(const Json& object) override {
    names_.insert(object["metadata"]["name"].text());
    return change(object, false);
  }
  void end_list() override {
    update([this](Ledger& ledger, Instant now) { ledger.keep_nodes(std::exchange(names_, {}), now); });
    mark_listed();
  }
  // One that cannot be read has no report, and so passes.
  Status change(const Json& object, bool deleted) override {
    auto decoded = decode_node(object);
    const auto node = decoded ? Node::parse(*std::move(decoded)) : decoded.error();
    update([&](Ledger& ledger, Instant now) {
      if (node && !deleted) {
        ledger.set_node(*node, now);
      } else {
        ledger.remove_node(object["metadata"]["name"].text(), now);
      }
    });
    return {};
  }

 private:
  std::set<std::string> names_;
};

class PodSink final : public LedgerSink {
 public:
  explicit PodSink(SharedLedger& shared) : LedgerSink(shared, "pods") {}

  void begin_list() override { listed_.clear(); }
  Status add_listed(const Json& object) override {
    v1::Pod pod;
    decode_listed_pod(object, pod);
    if (!pod.spec().node_name().empty() && !is_finished(pod))
      listed_.push_back({PodFacts(pod), pod.spec().node_name()});
    return {};
  }
  void end_list() override {
    update([this](Ledger& ledger, Instant now) { ledger.replace_pods(std::exchange(listed_, {}), now); });
    mark_listed();
  }
  Status change(const Json& object, bool deleted) override {
    v1::Pod pod;
    decode_listed_pod(object, pod);
    const BoundPod bound{PodFacts(pod), pod.spec().node_name()};
    update([&](Ledger& ledger, Instant now) {
      if (deleted || is_finished(pod)) {
        ledger.remove_pod(bound.facts.id, now);
      } else if (bound.node.empty()) {
        ledger.set_unbound_pod(bound.facts, steady_now());
      } else {
        ledger.set_pod(bound, now);
      }
    });
    return {};
  }

 private:
  std::deque<BoundPod> listed_;
};

struct ExtenderService::State {
  // A stalled watch would have pods refused for what is long gone.
  static constexpr Seconds kWatchTime = 4s;

  State(const Connect& connect, const Clock& clock)
      : shared{clock},
        node_reflector(connect(),
                       {.path = "/api/v1/nodes", .from_cache = true, .timeout = 10min, .watch_time = kWatchTime}, nodes,
                       false, clock),
        pod_reflector(connect(),
                      {.path = "/api/v1/pods", .from_cache = true, .timeout = 10min, .watch_time = kWatchTime}, pods,
                      false, clock) {}

  Now now() const { return {shared.clock.steady(), shared.clock.wall()}; }

  bool current() const { return nodes.current() && pods.current(); }

  // The scheduler gives a call 1 s.
  Budget budget() const {
    return {
        .has_time = [&clock = shared.clock, until = shared.clock.steady() + 200ms] { return clock.steady() < until; }};
  }

  // The pods before this one are bound within milliseconds, and then it need not be refused for their holds. After a
  // wait in vain there is no other until the scheduler has bound something.
  void await_bindings(const SchedulerRequest& request, std::unique_lock<std::mutex>& lock) {
    if (waited_in_vain_at == shared.ledger.holds_settled()) return;
    const Budget allowed = budget();
    const auto is_free = [&] { return !shared.ledger.is_held_back(request.pod, request.names, now(), allowed); };
    if (!shared.hold_settled.wait_for(lock, 150ms, is_free)) waited_in_vain_at = shared.ledger.holds_settled();
  }

  std::string filter(const SchedulerRequest& request) {
    std::unique_lock lock(shared.mutex);
    if (!shared.ledger.has_view_on(request.pod) || !current()) return filter_answer(request, {});
    await_bindings(request, lock);
    const std::vector<const Refusal*> refusals = shared.ledger.filter(request.pod, request.names, now(), budget());
    const auto passed = static_cast<std::size_t>(std::ranges::count(refusals, nullptr));
    refused_nodes += refusals.size() - passed;
    if (!refusals.empty() && passed == 0) ++refused_pods;
    return filter_answer(request, refusals);
  }

  std::string prioritize(const SchedulerRequest& request) {
    const std::lock_guard lock(shared.mutex);
    if (!current()) return priorities_answer(request, {});
    return priorities_answer(request, shared.ledger.prioritize(request.pod, request.names, now().wall));
  }

  std::string preempt(SchedulerRequest& request) {
    const std::lock_guard lock(shared.mutex);
    if (!current()) return preemption_answer(request.candidates);
    if (!shared.ledger.may_preempt(request.pod, now())) return preemption_answer({});
    shared.ledger.drop_useless(request.pod, request.candidates, now().wall, budget());
    return preemption_answer(request.candidates);
  }

  HttpReply answer(std::string_view verb, std::string_view body) {
    constexpr const char* kJson = "application/json";
    auto request = SchedulerRequest::parse(body);
    if (!request) return {400, error_answer(request.error().message), kJson};
    // Only the answer to `filter` has a place for an error.
    if (!nodes.listed() || !pods.listed())
      return {verb == "filter" ? 200 : 503, error_answer("Headroom has not listed the nodes and pods yet"), kJson};
    return {200,
            verb == "filter"       ? filter(*request)
            : verb == "prioritize" ? prioritize(*request)
                                   : preempt(*request),
            kJson};
  }

  std::string metrics() {
    const std::lock_guard lock(shared.mutex);
    const Ledger::Counts counts = shared.ledger.count(now());
    Exposition out;
    out.add("extender_build_info", "The extender's version.", 1, {{"version", HEADROOM_VERSION}});
    out.add("extender_watch_up", "1 while the watch is current.", nodes.current(), {{"resource", "nodes"}});
    out.add("extender_watch_up", "1 while the watch is current.", pods.current(), {{"resource", "pods"}});
    out.add("extender_reported_nodes", "Nodes with a report that can be believed.", counts.reported_nodes);
    out.add("extender_pods", "Pods that are bound and not finished.", counts.pods);
    out.add("extender_claims", "Pods that passed the filter and are not bound yet.", counts.reservations);
    out.add("extender_refused_nodes_total", "Nodes that the filter took out.", refused_nodes);
    out.add("extender_refused_pods_total", "Times that the filter left a pod no node.", refused_pods);
    for (const auto& [key, tally] : calls) {
      const Labels labels{{"verb", key.first}, {"code", std::to_string(key.second)}};
      out.add("extender_requests_total", "The scheduler's calls.", tally.first, labels);
      out.add("extender_request_seconds_total", "The time spent on them.", tally.second.count(), labels);
    }
    return std::move(out).text();
  }

  SharedLedger shared;
  // Guarded by its mutex.
  std::uint64_t refused_nodes = 0;
  std::uint64_t refused_pods = 0;
  std::optional<std::uint64_t> waited_in_vain_at;
  std::map<std::pair<std::string, int>, std::pair<std::uint64_t, Seconds>> calls;

  NodeSink nodes{shared};
  PodSink pods{shared};
  Reflector node_reflector;
  Reflector pod_reflector;
};

ExtenderService::ExtenderService(const Connect& connect, const Clock& clock)
    : state_(std::make_unique<State>(connect, clock)) {}
ExtenderService::~ExtenderService() { state_->node_reflector.stop(); }

HttpReply ExtenderService::answer_scheduler(const HttpRequest& request) {
  // After any urlPrefix.
  const std::string verb(base_name(request.path));
  if (verb != "filter" && verb != "prioritize" && verb != "preempt") return answer_probe(request);
  if (request.method != "POST") return {405, "only POST\n"};
  const Uptime started = uptime();
  HttpReply reply = state_->answer(verb, request.body);
  const std::lock_guard lock(state_->shared.mutex);
  auto& [count, seconds] = state_->calls[{verb, reply.status}];
  ++count;
  seconds += uptime() - started;
  return reply;
}

HttpReply ExtenderService::answer_probe(const HttpRequest& request) {
  if (request.path == "/livez") return {200, "ok\n"};
  if (request.path == "/readyz")
    return state_->nodes.listed() && state_->pods.listed() ? HttpReply{200, "ok\n"}
                                                           : HttpReply{503, "the nodes and pods are not listed yet\n"};
  return request.path == "/metrics" ? HttpReply{200, state_->metrics()} : HttpReply{404, "there is no such path\n"};
}

void ExtenderService::tidy() {
  std::unique_lock lock(state_->shared.mutex);
  const auto shed = state_->shared.ledger.shed_memory();
  lock.unlock();
}

}  // namespace headroom

#include "agent/write_plan.h"

#include <algorithm>
#include <cmath>

#include "analysis/summary.h"
#include "base/units.h"
#include "document/json.h"
#include "model/names.h"
#include "model/pod.h"

namespace headroom {
namespace {

// Events leave room for the Node's own writes.
constexpr std::size_t kWritesBeforeEventsWait = 4;
// A finding that comes back sooner gets no second Event.
constexpr double kEventMemorySeconds = 600;

}  // namespace

void WritePlan::set_sample(const NodeSample& sample) {
  cpu_ = cpu_condition(sample.report());
  disk_ = disk_condition(sample.report());
  summary_ = summarize(sample.node, sample.report());
  exclusive_cpus_ = advertised_exclusive_cpus(sample);
  events_ = wanted_events(sample);
}

NodeCondition WritePlan::resolve(const std::optional<NodeCondition>& wanted, const v1::Node& node, double wall) const {
  NodeCondition condition =
      wanted       ? *wanted
      : published_ ? published_->update.conditions.front()
                   : NodeCondition{kCpuCondition, "Unknown", "Settling", "A finding has not lasted long enough yet."};
  const v1::Condition* shown = find_condition(node.status().conditions(), condition.type);
  const bool unchanged =
      shown != nullptr && shown->status() == condition.status && !shown->last_transition_time().empty();
  condition.transition_time = unchanged ? shown->last_transition_time() : format_instant(wall);
  return condition;
}

bool WritePlan::status_due(const Published& wanted, const v1::Node& node, double steady, double wall) const {
  if (!published_ || steady >= heartbeat_due_) return true;
  // Comparing with the Node as well shows a Node that was made anew, and a resource that the kubelet zeroed.
  const auto count = wanted.update.exclusive_cpus;
  const ResourceList capacity(node.status().capacity());
  const bool resource_differs =
      capacity.has(kExclusiveCpusResource) ? count != capacity[kExclusiveCpusResource].value() : count.has_value();
  return resource_differs || wanted.update.conditions != published_->update.conditions ||
         !has_key(node.metadata().annotations(), kReportAnnotation) ||
         differs_much(published_->summary, wanted.summary, wall);
}

std::optional<ApiRequest> WritePlan::next_status(const v1::Node& node, double steady, double wall) {
  // After a restart, what the Node says stands until the findings have settled again.
  if (!cpu_ && !published_ && find_condition(node.status().conditions(), kCpuCondition) != nullptr &&
      disk_.status != "True") {
    if (heartbeat_due_ == 0) heartbeat_due_ = steady + 4 * kHoldDownSeconds;
    if (steady < heartbeat_due_) return std::nullopt;
  }
  Published wanted{{{resolve(cpu_, node, wall), resolve(disk_, node, wall)}}, summary_};
  if (options_.extended_resource) {
    const ResourceList capacity(node.status().capacity());
    const auto shown =
        capacity.has(kExclusiveCpusResource) ? std::optional(capacity[kExclusiveCpusResource].value()) : std::nullopt;
    wanted.update.exclusive_cpus = exclusive_cpus_ ? exclusive_cpus_ : shown;
  }
  if (!status_due(wanted, node, steady, wall)) return std::nullopt;
  wanted.update.annotation = to_json(wanted.summary, JsonStyle::kAnswerLine);
  sending_ = std::move(wanted);
  return status_patch(node, sending_.update, wall);
}

// With the option off, a taint from before is still lifted. While the forecast is unknown, it stays as it is.
std::optional<ApiRequest> WritePlan::next_taint(const v1::Node& node) const {
  const bool wanted = options_.taint && disk_.status == "True";
  if (wanted == has_forecast_taint(node) || (options_.taint && disk_.status == "Unknown")) return std::nullopt;
  return taint_patch(node, wanted);
}

std::optional<ApiRequest> WritePlan::next_event(const v1::Node& node, double steady, double wall) {
  const NodeEvent* unsent = nullptr;
  for (const NodeEvent& event : events_) {
    const auto sent = events_sent_.find(event.key());
    if (sent != events_sent_.end()) sent->second = steady;
    if (sent == events_sent_.end() && unsent == nullptr) unsent = &event;
  }
  std::erase_if(events_sent_, [&](const auto& entry) { return steady - entry.second > kEventMemorySeconds; });
  if (unsent == nullptr || recent_writes_.size() >= kWritesBeforeEventsWait) return std::nullopt;
  sending_event_ = unsent->key();
  return event_request(*unsent, node.metadata().name(), wall);
}

std::optional<ApiRequest> WritePlan::next(const v1::Node& node, double steady, double wall) {
  while (!recent_writes_.empty() && steady - recent_writes_.front() > 60) recent_writes_.pop_front();
  if (disk_.type.empty() || recent_writes_.size() >= kWritesPerMinute) return std::nullopt;
  for (const Lane lane : {kStatus, kTaint, kEvents}) {
    if (steady < paces_[lane].not_before) continue;
    auto request = lane == kStatus  ? next_status(node, steady, wall)
                   : lane == kTaint ? next_taint(node)
                                    : next_event(node, steady, wall);
    lane_ = lane;
    if (request) return request;
  }
  return std::nullopt;
}

void WritePlan::finish(const ApiReply& reply, double steady) {
  recent_writes_.push_back(steady);
  Pace& pace = paces_[lane_];
  // The pod's namespace is going, or the Event is refused as such: sending it again cannot help.
  const bool hopeless =
      lane_ == kEvents && (reply.status == 400 || reply.status == 403 || reply.status == 404 || reply.status == 422);
  if (lane_ == kEvents && (reply.ok() || hopeless)) events_sent_[sending_event_] = steady;
  if (reply.ok()) {
    pace = {lane_ == kEvents ? steady : steady + kHoldDownSeconds};
    if (lane_ != kStatus) return;
    published_ = std::move(sending_);
    heartbeat_due_ = steady + kHeartbeatSeconds * std::uniform_real_distribution(1.0, 1.2)(random_);
    return;
  }
  const double backoff =
      reply.status == 409 ? 2 : std::min(10 * std::exp2(std::min(pace.failures++, 5)), kHeartbeatSeconds);
  pace.not_before = steady + backoff * std::uniform_real_distribution(1.0, 1.2)(random_);
  for (Pace& each : paces_) {
    each.not_before = std::max(each.not_before, steady + std::min(reply.retry_after_seconds, kHeartbeatSeconds));
  }
}

}  // namespace headroom

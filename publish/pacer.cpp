#include "publish/pacer.h"

#include <cmath>

namespace headroom {

void Pacer::update(const Analysis& sample) {
  for (Lane& lane : lanes_) lane.publication->update(sample);
  has_sample_ = true;
}

std::optional<ApiRequest> Pacer::next(const v1::Node& node, Now now) {
  while (!recent_writes_.empty() && now.steady - recent_writes_.front() > 1min) recent_writes_.pop_front();
  for (sending_ = 0; has_sample_ && sending_ < lanes_.size(); ++sending_) {
    Lane& lane = lanes_[sending_];
    if (now.steady < lane.not_before || recent_writes_.size() >= lane.publication->budget().value_or(SIZE_MAX))
      continue;
    if (auto request = lane.publication->next(node, now)) return request;
  }
  return std::nullopt;
}

Uptime Pacer::next_turn(Uptime now, Uptime latest) const {
  for (const Lane& lane : lanes_) {
    if (lane.not_before > now) latest = std::min(latest, lane.not_before);
  }
  return recent_writes_.empty()
             ? latest
             : std::clamp<Uptime>(recent_writes_.front() + 61s, std::min<Uptime>(now + 1s, latest), latest);
}

Status Pacer::finish(const ApiReply& reply, Uptime now) {
  constexpr Seconds kLongestWait = 5min;
  Lane& lane = lanes_[sending_];
  if (lane.publication->budget()) recent_writes_.push_back(now);
  Status outcome = lane.publication->finish(reply, now);
  if (outcome) {
    lane.not_before = now + lane.publication->hold_down();
    // Reading an object well says nothing of the write that follows.
    if (lane.publication->has_written()) lane.failures = 0;
    return outcome;
  }
  const Seconds backoff =
      reply.status == 409 ? 2s : std::min<Seconds>(10s * std::exp2(std::min(lane.failures++, 5)), kLongestWait);
  lane.not_before = now + backoff * std::uniform_real_distribution(1.0, 1.2)(random_);
  for (Lane& each : lanes_)
    each.not_before = std::max(each.not_before, now + std::min(reply.retry_after, kLongestWait));
  return outcome;
}

}  // namespace headroom

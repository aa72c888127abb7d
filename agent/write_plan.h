// Which write to the API server is due next. Pure: the time is an argument. Nothing is queued: each write is made
// from the newest sample at the moment that it may be sent.
#pragma once

#include <deque>
#include <map>
#include <optional>
#include <random>

#include "agent/conditions.h"
#include "headroom/v1/fleet.pb.h"

namespace headroom {

struct PublishOptions {
  bool taint = false;
  bool extended_resource = false;
};

class WritePlan {
 public:
  static constexpr std::size_t kWritesPerMinute = 6;
  static constexpr double kHoldDownSeconds = 15;
  static constexpr double kHeartbeatSeconds = 300;

  WritePlan(PublishOptions options, unsigned seed) : options_(options), random_(seed) {}

  void set_sample(const NodeSample& sample);
  // `steady` paces the writes, and `wall` goes into them. Report the outcome before asking again.
  std::optional<ApiRequest> next(const v1::Node& node, double steady, double wall);
  void finish(const ApiReply& reply, double steady);

 private:
  enum Lane { kStatus, kTaint, kEvents, kLanes };
  struct Pace {
    double not_before = 0;
    int failures = 0;
  };
  struct Published {
    NodeStatusUpdate update;
    v1::NodeSummary summary;
  };

  NodeCondition resolve(const std::optional<NodeCondition>& wanted, const v1::Node& node, double wall) const;
  bool status_due(const Published& wanted, const v1::Node& node, double steady, double wall) const;
  std::optional<ApiRequest> next_status(const v1::Node& node, double steady, double wall);
  std::optional<ApiRequest> next_taint(const v1::Node& node) const;
  std::optional<ApiRequest> next_event(const v1::Node& node, double steady, double wall);

  PublishOptions options_;
  std::minstd_rand random_;

  // From the newest sample.
  std::optional<NodeCondition> cpu_;
  NodeCondition disk_;
  v1::NodeSummary summary_;
  std::optional<std::int64_t> exclusive_cpus_;
  std::vector<NodeEvent> events_;

  std::array<Pace, kLanes> paces_;
  std::deque<double> recent_writes_;
  std::optional<Published> published_;
  double heartbeat_due_ = 0;
  std::map<std::string, double> events_sent_;  // with the last time that each still held

  // The write under way.
  Lane lane_ = kStatus;
  Published sending_;
  std::string sending_event_;
};

}  // namespace headroom

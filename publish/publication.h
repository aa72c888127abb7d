// One thing that the agent keeps on the API server. Pure: the time is an argument. Nothing is queued: each write is
// made from the newest sample at the moment that it may be sent.
#pragma once

#include <memory>
#include <optional>

#include "analysis/analyze.h"
#include "headroom/v1/fleet.pb.h"
#include "kube/api.h"

namespace headroom {

struct Now {
  Uptime steady;  // paces the writes
  Instant wall;   // goes into them
};

class Publication {
 public:
  virtual ~Publication() = default;

  virtual void update(const Analysis& sample) = 0;
  // The write that is due, if one is. Its outcome is reported before this is asked again.
  virtual std::optional<ApiRequest> next(const v1::Node& node, Now now) = 0;
  // A failure is logged, and makes it back off.
  virtual Status finish(const ApiReply& reply, Uptime /*now*/) { return reply.outcome(); }
  // Whether the last request was a write.
  virtual bool has_written() const { return true; }

  // The pause after each write that succeeds.
  virtual Seconds hold_down() const { return 15s; }
  // A write waits while this many of any kind were made in the last minute. With no budget, its writes do not count.
  virtual std::optional<std::size_t> budget() const { return 6; }
};

// The conditions, the annotation and the extended resource, in one patch.
std::unique_ptr<Publication> publish_node_status(bool extended_resource, unsigned seed,
                                                 std::optional<v1::NodeSummary::Endpoint> endpoint = {});
// Without `wanted`, a taint from before is still lifted.
std::unique_ptr<Publication> publish_taint(bool wanted);
// One for each warning, and for the culprit and the first victim of a forecast.
std::unique_ptr<Publication> publish_events();

}  // namespace headroom

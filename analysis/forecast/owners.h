// What each pod holds, set against what its workload has held and given back before. See docs/forecast.md.
#pragma once

#include "analysis/forecast/history.h"
#include "analysis/node_state.h"

namespace headroom {

// One reading of what a pod holds of a resource.
struct Held {
  std::string resource;  // the same for every pod of a workload; one that starts with "memory" dies by an OOM kill
  HistoryKey series;
  Instant at;
  std::int64_t amount = 0;
  std::int64_t room = 0;       // how much more the pod can take
  std::int64_t limit = 0;      // its own, or 0 where others share the room
  std::int64_t unwritten = 0;  // the part of `amount` that is allocated ahead of a writer, and so is no growth yet
};

struct Course {
  bool grows() const { return samples.size() > 1; }
  // As if nothing else moved, and `room` were left now.
  Trend forecast(double room, TrendQuery query) const;

  const PodState* pod = nullptr;
  std::vector<Sample> samples;  // they fall as the pod takes more
  // How much more the pod is expected to take. Absent where its workload's past does not excuse what it holds.
  std::optional<std::int64_t> expected;
  bool met_limit_before = false;
};

// How a pod stands to a room that is its alone.
struct OwnOutlook {
  Trend trend;  // it alerts only once the room is gone, or while unexcused growth heads for that
  bool excused = false;
  bool met_limit_before = false;
  Seconds followed_for{};
};

class Owners {
 public:
  // Learns from the pods that have ended since the last sample.
  Owners(const NodeState& node, HistoryTracker& tracker);

  bool follows(const PodState& pod, const std::string& resource) const;
  // For a resource of the node. Growth of less than `step` is not followed.
  Course follow(const PodState& pod, const Held& held, std::int64_t step);
  OwnOutlook forecast_alone(const PodState& pod, const Held& held, std::int64_t step);

 private:
  Course advance(const PodState& pod, const Held& held, std::int64_t step, std::vector<Sample>& kept);
  v1::History::Past& past_of(const v1::History::Holding& holding);
  void note_return(const v1::History::Holding& holding);
  void note_death(const v1::History::Holding& holding, bool at_limit);
  void note_end(const v1::History::Holding& holding, std::string_view resource, const v1::Pod* pod);

  const NodeState& node_;
  HistoryTracker& tracker_;
};

// Growth is worth following once it is this part of the room.
inline std::int64_t noteworthy_growth(const Held& held) { return std::max(held.room, held.amount / 10) / 50; }

// Writers may fill what is allocated to them before they take more, which puts off the late end of the range.
void allow_for_unwritten(std::int64_t unwritten, Trend& trend);

}  // namespace headroom

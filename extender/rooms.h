// admit(), remembered. A fleet has far fewer states than nodes, and far fewer shapes than pods.
#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/inlined_vector.h>

#include <memory>
#include <set>

#include "extender/pod_facts.h"
#include "model/node_capacity.h"

namespace headroom {

// A node's pools, without what the scheduler itself checks. Those with the same id admit the same pods.
struct Room {
  using Amounts = absl::InlinedVector<std::int64_t, 24>;

  Room() = default;
  Room(NodeCapacity pools, std::uint64_t of_kind, std::uint64_t state);

  std::uint64_t id = 0;
  std::uint64_t kind = 0;  // the same for rooms that differ only in what is free
  Amounts free;            // of each resource on each NUMA node
  std::shared_ptr<const NodeCapacity> capacity;
};
using RoomRef = std::shared_ptr<const Room>;

Room room_of(NodeCapacity capacity);
// As it would be with every pod gone.
NodeCapacity emptied(NodeCapacity capacity);

class Rooms {
 public:
  // Null unless the kubelet would certainly refuse it.
  const std::string* refusal(const Room& room, const PodShape& shape);
  // The same room if it would not be admitted.
  RoomRef after(const Room& room, const PodShape& shape);
  bool knows_after(const Room& room, const PodShape& shape) const { return after_.contains({room.id, shape.id}); }

  // How many placements had to be worked out. They cost several times what a verdict does.
  std::size_t placements() const { return after_.size(); }
  bool is_large() const {
    return refusals_.size() > 200'000 || asked_.size() > 50'000 || after_.size() > 10'000 || demands_.size() > 2'000;
  }

 private:
  using Key = std::pair<std::uint64_t, std::uint64_t>;

  const PodDemand& demand_of(const PodShape& shape);
  std::uint64_t as_seen_by(const PodShape& shape, const Room& room);

  absl::flat_hash_map<Key, std::optional<Room::Amounts>> asked_;  // by kind of room, in the order of its `free`
  absl::flat_hash_map<Key, const std::string*> refusals_;
  absl::flat_hash_map<Key, RoomRef> after_;
  absl::flat_hash_map<std::uint64_t, std::unique_ptr<const PodDemand>> demands_;
  std::set<std::string> texts_;
};

}  // namespace headroom

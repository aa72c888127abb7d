// admit(), remembered. A fleet has far fewer states than nodes, and far fewer shapes than pods.
#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/inlined_vector.h>

#include <functional>
#include <map>
#include <memory>

#include "extender/pod_facts.h"
#include "model/node_capacity.h"

namespace headroom {

// A node's pools, without what the scheduler itself checks. Those with the same id admit the same pods.
struct PoolState {
  using Amounts = absl::InlinedVector<std::int64_t, 24>;

  PoolState() = default;
  PoolState(NodeCapacity pools, std::uint64_t of_kind, std::uint64_t state);

  std::uint64_t id = 0;
  std::uint64_t kind = 0;  // the same for rooms that differ only in what is free
  Amounts free;            // of each resource on each NUMA node
  std::shared_ptr<const NodeCapacity> capacity;
};
using PoolStateRef = std::shared_ptr<const PoolState>;

PoolState pool_state_of(NodeCapacity capacity);
// As it would be with every pod gone.
NodeCapacity emptied(NodeCapacity capacity);

struct Refusal {
  enum class Kind {
    kRejection,  // by the kubelet, for as long as the node's pods stay
    kRisk,       // the kubelet would admit the pod, or will once its pressure has passed
    kHeld,       // for pods that are on their way to some node
    kWaiting,    // for the node's next report, or behind a pod that does
  };

  Kind kind = Kind::kRejection;
  std::string text;  // for the pod's Event
};

// What one answer may cost. A node for which it does not reach passes.
struct Budget {
  std::function<bool()> has_time = [] { return true; };
  int placements = 100;  // each costs several times what a verdict does
};

class AdmissionCache {
 public:
  // Null where the pod may go, and where there is no time to tell.
  const Refusal* refusal(const PoolState& pools, const PodShape& shape, const Budget& budget);
  // The pools once the pod is in, or unchanged if it would not be admitted.
  PoolStateRef after(const PoolState& pools, const PodShape& shape);
  // Null once the budget is spent.
  PoolStateRef after(const PoolState& pools, const PodShape& shape, Budget& budget);

  bool is_large() const { return verdicts_.size() > 200'000 || asked_.size() > 50'000 || after_.size() > 10'000; }

 private:
  using Key = std::pair<std::uint64_t, std::uint64_t>;
  struct Remembered {
    const Refusal* refusal = nullptr;
    bool rests_on_cpu_ids = false;
  };

  // The reference lasts until the next call.
  const PodDemand& demand_of(const PodShape& shape);
  std::uint64_t as_seen_by(const PodShape& shape, const PoolState& pools);
  Remembered judge(const PoolState& pools, const PodShape& shape);

  absl::flat_hash_map<Key, PoolState::Amounts> asked_;  // by kind of room, in the order of its `free`
  absl::flat_hash_map<Key, Remembered> verdicts_;
  absl::flat_hash_map<Key, PoolStateRef> after_;
  absl::flat_hash_map<std::uint64_t, PodDemand> demands_;
  std::size_t demand_bytes_ = 0;
  std::map<std::string, Refusal> refusals_;
};

}  // namespace headroom

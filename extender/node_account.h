// One node: what its agent reported, and the pods that the report does not count yet.
#pragma once

#include <functional>

#include "extender/admission_cache.h"
#include "extender/reservations.h"
#include "summary/counted_pods.h"

namespace headroom {

struct NodeReport {
  // `report` is fresh.
  NodeReport(const NodeCapacity& capacity, const v1::Fleet::Node& report, Instant now);

  PoolStateRef pools;
  std::uint64_t annotation = 0;  // its id
  Disks disks;
  CountedPods counted;
  std::int64_t cpu_millis = 0;
  std::optional<std::int64_t> corrected_memory;
  bool forecast = false;
  Instant expires;
  std::vector<std::pair<std::uint64_t, std::int64_t>> vm_disks;  // by the id of the pod's name
};

class NodeAccount {
 public:
  static constexpr int kMiddlingScore = 5;
  // With what a migration's target brings from its source.
  using NeedOf = std::function<DiskNeed(const PodFacts&)>;

  // Call `settle` after changing the report or the pods.
  void set_report(std::unique_ptr<const NodeReport> report);
  std::vector<const PodFacts*>& pods() { return pods_; }
  void settle(AdmissionCache& cache, const NeedOf& need_of, Instant now);

  bool has_report() const { return report_ != nullptr; }
  bool is_believed(Instant now) const { return report_ && now <= believed_until_; }
  // What the disks of that launcher, by the id of its name, can grow to. Zero if that is not reported.
  std::int64_t vm_disk_bytes(std::uint64_t name) const;

  // The rest need a report. Null if the pod may go here. `holding` is the set that its holds come from.
  const Refusal* refusal(const PodFacts& pod, const Reservations& holding, AdmissionCache& cache, Budget& budget);
  // The reservation's pod may be on its way here.
  void hold_for(const ReservationRef& reservation) { reservations_.push_back(reservation); }
  // The pod waits for room here, which none of lower priority may take meanwhile.
  void keep_for(const ReservationRef& waiting) { waiting_.push_back(waiting); }
  bool has_nominated_pod() const;
  int score(const PodFacts& pod) const;

  // A pod that its report counts has gone, or is going.
  bool is_freeing_room() const { return overtaken_at_ || has_terminating_pod_; }
  // By the report alone, without the pods that it has yet to count.
  bool reports_rejection(const PodFacts& pod, AdmissionCache& cache, const Budget& budget) const;
  const Refusal* refusal_when_empty(const PodFacts& pod, AdmissionCache& cache, const Budget& budget);
  // False only where the pod would still be refused.
  bool may_take_without(const PodFacts& pod, std::span<const PodFacts* const> victims) const;

 private:
  void drop_released(const Reservations& holding);
  void forget_replay();
  const Refusal* lasting_refusal(const PodFacts& pod, AdmissionCache& cache, const Budget& budget) const;
  bool holds_disk(const PodFacts& pod) const;
  bool holds_pools(const PodFacts& pod, AdmissionCache& cache, Budget& budget);
  bool concerns(const PodFacts& pod) const {
    return !pod.shape.bytes.empty() && pod.concerns(cpu_policy_, memory_policy_);
  }

  std::unique_ptr<const NodeReport> report_;
  Instant believed_until_;
  absl::InlinedVector<ReservationRef, 2> reservations_;  // oldest first
  std::uint64_t overtakings_seen_ = 0;
  std::vector<ReservationRef> waiting_;
  std::optional<Instant> overtaken_at_;  // since when the report counts a pod that has gone
  std::vector<const PodFacts*> pods_;    // in the order of their binding
  bool has_terminating_pod_ = false;
  CpuPolicy cpu_policy_ = CpuPolicy::kNone;
  MemoryPolicy memory_policy_ = MemoryPolicy::kNone;
  PoolStateRef empty_;  // null until it is asked for

  // With the bound pods charged.
  PoolState settled_;
  std::int64_t cpu_millis_ = 0;
  std::int64_t memory_bytes_ = 0;
  Disks disks_{Gap()};

  // With the first `replayed_` holds charged too, and with all of those but the last. Null where that is none.
  std::size_t replayed_ = 0;
  PoolStateRef held_;
  PoolStateRef before_last_;
  const PodShape* last_ = nullptr;
};

}  // namespace headroom

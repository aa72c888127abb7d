// One node: what its agent reported, and the pods that the report does not count yet.
#pragma once

#include <functional>

#include "extender/rooms.h"
#include "headroom/v1/fleet.pb.h"
#include "publish/pod_marks.h"

namespace headroom {

// A pod that passed the filter, and is bound to none of those nodes yet.
struct Claim {
  PodFacts pod;
  std::int64_t writes = 0;
  Uptime made;
  bool released = false;
};

struct NodeReport {
  // `report` is fresh.
  NodeReport(const NodeCapacity& capacity, const v1::Fleet::Node& report, Instant now);

  RoomRef room;
  std::uint64_t annotation = 0;  // its id
  Instant expires;
  std::optional<Managers> managers;
  bool marks_pods = false;  // release 0.1 does not
  std::vector<PodMark> counted;
  std::vector<PodMark> counted_disks;
  std::optional<DiskRoom> volume_disk;
  std::optional<DiskRoom> layer_disk;
  std::optional<std::int64_t> real_storage;  // what pods hold, and what is writable
  std::int64_t cpu_millis = 0;
  bool forecast = false;
  std::vector<std::pair<std::uint64_t, std::int64_t>> vm_disks;  // by the id of the pod's name
};

class NodeAccount {
 public:
  static constexpr int kMiddlingScore = 5;
  // What a pod will write, as far as anyone has said.
  using Writes = std::function<std::int64_t(const PodFacts&)>;

  // After either, `settle`.
  void set_report(std::optional<NodeReport> report);
  std::vector<const PodFacts*>& pods() { return pods_; }
  void settle(Rooms& rooms, const Writes& writes_of, Instant now);

  bool has_report() const { return report_.has_value(); }
  bool is_believed(Instant now) const;
  // What the disks of that launcher, by the id of its name, can grow to. Zero if that is not reported.
  std::int64_t vm_disk_bytes(std::uint64_t name) const;

  // The rest need a report. Null if the pod may go here. Without `may_replay`, one that would need a placement to be
  // worked out is turned away.
  const std::string* objection(const Claim& claim, Rooms& rooms, bool may_replay);
  void add_claim(const std::shared_ptr<const Claim>& claim) { claims_.push_back(claim); }
  int score(const PodFacts& pod) const;
  bool refuses_even_empty(const Claim& claim) const;

 private:
  void forget_replay();
  void drop_released_claims();
  const std::string* disk_objection(const Claim& claim) const;
  bool concerns(const PodShape& shape) const { return report_->managers && shape.concerns(*report_->managers); }

  std::optional<NodeReport> report_;
  std::vector<const PodFacts*> pods_;    // in the order of their binding
  std::optional<Instant> overtaken_at_;  // since when the report counts a pod that has gone

  // With the bound pods charged.
  Room settled_;
  std::int64_t cpu_millis_ = 0;
  std::int64_t disk_requests_ = 0;
  std::array<std::int64_t, 2> uncounted_writes_{};  // to layers, and to volumes

  // With the first `replayed_` claims charged too, and with all of those but the last. Null where that is none.
  absl::InlinedVector<std::shared_ptr<const Claim>, 2> claims_;
  std::size_t replayed_ = 0;
  RoomRef held_;
  RoomRef before_last_;
  const PodShape* last_ = nullptr;
};

}  // namespace headroom

#include "extender/node_account.h"

#include "analysis/admission/cpu_manager.h"
#include "analysis/admission/wording.h"
#include "model/names.h"
#include "model/snapshot.h"
#include "publish/read_back.h"

namespace headroom {
namespace {

// An agent that runs has published a pod's end well before this.
constexpr Seconds kOvertakenAfter = 1min;

const std::string kHeldForOthers =
    "node(s) whose room is held for pods that are being scheduled: it will be tried again";
const std::string kDiskTooSmall = "node(s) " + brief_reason(reason::DiskTooSmall());

template <class T>
std::optional<T> if_known(const Known<T>& known) {
  return known.get() != nullptr ? std::optional(*known.get()) : std::nullopt;
}

}  // namespace

NodeReport::NodeReport(const NodeCapacity& capacity, const v1::Fleet::Node& report, Instant now)
    : room(std::make_shared<const Room>(room_of(capacity))),
      annotation(id_of(lookup(capacity.node.get()->object->metadata().annotations(), kReportAnnotation))),
      expires(std::min(to_instant(report.heartbeat()), now) + kStaleAfter),
      marks_pods(report.report().has_admission()),
      counted(unpack_marks(report.report().counted_pods())),
      counted_disks(unpack_marks(report.report().counted_writers())),
      volume_disk(if_known(capacity.volume_disk)),
      layer_disk(if_known(capacity.layer_disk)),
      cpu_millis(report.advertised_cpu_millis()),
      forecast(!report.report().forecasts().empty()) {
  if (const AdmissionPolicy* policy = capacity.policy.get())
    managers = {policy->cpu == CpuPolicy::kStatic, policy->memory == MemoryPolicy::kStatic};
  const v1::NodeSummary::Storage& storage = report.report().storage();
  if (storage.has_corrected_allocatable_bytes() && !storage.has_layer_writable_bytes())
    real_storage = storage.corrected_allocatable_bytes();
  for (const v1::NodeSummary::VmDisk& disk : report.report().vm_disks())
    vm_disks.emplace_back(id_of(disk.pod()),
                          std::min(disk.actual_bytes() + disk.promised_bytes(), std::int64_t{1} << 50));
}

void NodeAccount::set_report(std::optional<NodeReport> report) {
  if (!report || !report_ || report->annotation != report_->annotation) overtaken_at_.reset();
  report_ = std::move(report);
}

void NodeAccount::settle(Rooms& rooms, const Writes& writes_of, Instant now) {
  settled_ = report_ ? *report_->room : Room();
  cpu_millis_ = disk_requests_ = 0;
  uncounted_writes_ = {};
  forget_replay();
  if (!report_) return claims_.clear();
  std::size_t still_there = 0;
  for (const PodFacts* pod : pods_) {
    cpu_millis_ += pod->cpu_millis;
    disk_requests_ += pod->disk_request;
    const auto is_among = [&](const std::vector<PodMark>& marks) {
      const bool listed = std::ranges::binary_search(marks, pod->mark);
      still_there += listed ? 1 : 0;
      return report_->marks_pods ? listed : !pod->pending;
    };
    if (!is_among(report_->counted) && concerns(pod->shape)) settled_ = *rooms.after(settled_, pod->shape);
    if (!is_among(report_->counted_disks)) uncounted_writes_[pod->writes_to_volume ? 1 : 0] += writes_of(*pod);
  }
  const bool overtaken = still_there < report_->counted.size() + report_->counted_disks.size();
  overtaken_at_ = overtaken ? std::optional(overtaken_at_.value_or(now)) : std::nullopt;
}

bool NodeAccount::is_believed(Instant now) const {
  return report_ && now <= report_->expires && now - overtaken_at_.value_or(now) <= kOvertakenAfter;
}

std::int64_t NodeAccount::vm_disk_bytes(std::uint64_t name) const {
  if (!report_) return 0;
  const auto found = std::ranges::find(report_->vm_disks, name, [](const auto& each) { return each.first; });
  return found == report_->vm_disks.end() ? 0 : found->second;
}

void NodeAccount::forget_replay() {
  replayed_ = 0;
  held_ = before_last_ = nullptr;
  last_ = nullptr;
}

void NodeAccount::drop_released_claims() {
  const auto released = std::ranges::remove_if(claims_, [](const auto& each) { return each->released; });
  if (released.empty()) return;
  claims_.erase(released.begin(), released.end());
  forget_replay();
}

const std::string* NodeAccount::disk_objection(const Claim& claim) const {
  const std::optional<DiskRoom>& disk = claim.pod.writes_to_volume ? report_->volume_disk : report_->layer_disk;
  if (!disk) return nullptr;
  const bool one_disk =
      report_->volume_disk && report_->layer_disk && report_->volume_disk->name == report_->layer_disk->name;
  const std::int64_t need = std::max(claim.writes, claim.pod.disk_request);
  std::int64_t writes = need + (one_disk ? uncounted_writes_[0] + uncounted_writes_[1]
                                         : uncounted_writes_[claim.pod.writes_to_volume ? 1 : 0]);
  // The scheduler adds requests up against an allocatable that the disk may not have.
  std::int64_t requests = claim.pod.disk_request + disk_requests_;
  const auto too_much = [&] {
    return weigh_disk(*disk, writes) ||
           (claim.pod.disk_request > 0 && report_->real_storage && requests > report_->real_storage);
  };
  if (too_much()) return &kDiskTooSmall;
  for (const auto& other : claims_) {
    if (one_disk || other->pod.writes_to_volume == claim.pod.writes_to_volume)
      writes += std::max(other->writes, other->pod.disk_request);
    requests += other->pod.disk_request;
  }
  return too_much() ? &kHeldForOthers : nullptr;
}

const std::string* NodeAccount::objection(const Claim& claim, Rooms& rooms, bool may_replay) {
  const PodShape& shape = claim.pod.shape;
  const std::string* refusal = shape.bytes.empty() ? nullptr : rooms.refusal(settled_, shape);
  if (refusal != nullptr) return refusal;
  drop_released_claims();
  if (claim.writes > 0 || claim.pod.disk_request > 0) refusal = disk_objection(claim);
  if (refusal != nullptr || !concerns(shape)) return refusal;

  const auto room = [this](const RoomRef& charged) -> const Room& { return charged ? *charged : settled_; };
  for (; replayed_ < claims_.size(); ++replayed_) {
    const PodShape& other = claims_[replayed_]->pod.shape;
    if (!concerns(other)) continue;
    if (!may_replay && !rooms.knows_after(room(held_), other)) return &kHeldForOthers;
    before_last_ = std::exchange(held_, rooms.after(room(held_), other));
    last_ = &other;
  }
  if (last_ == nullptr) return nullptr;
  if (rooms.refusal(*held_, shape) != nullptr) return &kHeldForOthers;
  // Bindings overtake one another, so this pod may reach the kubelet before the last.
  if (last_->id == shape.id) return nullptr;
  if (!may_replay && !rooms.knows_after(room(before_last_), shape)) return &kHeldForOthers;
  return rooms.refusal(*rooms.after(room(before_last_), shape), *last_) != nullptr ? &kHeldForOthers : nullptr;
}

int NodeAccount::score(const PodFacts& pod) const {
  constexpr int kBest = 10;
  constexpr int kStranding = 6;
  if (report_->forecast) return 0;
  const CpuPool* pool = settled_.capacity->cpus.get();
  if (pool == nullptr || pod.cpu_millis == 0) return kBest;
  // A request can cost Guaranteed pods more than it takes: 10m may spoil a whole core.
  const auto on_offer = [&](std::int64_t more) {
    return exclusive_cpus(*pool, *settled_.capacity->policy.get(),
                          Quantity::from_millis(report_->cpu_millis - cpu_millis_ - more));
  };
  return std::int64_t{on_offer(0) - on_offer(pod.cpu_millis)} * 1000 - pod.cpu_millis >= 500 ? kStranding : kBest;
}

bool NodeAccount::refuses_even_empty(const Claim& claim) const {
  if (report_->real_storage && std::max(claim.writes, claim.pod.disk_request) > report_->real_storage) return true;
  return !claim.pod.shape.bytes.empty() &&
         !admit(emptied(*report_->room->capacity), claim.pod.shape.demand(), Detail::kVerdict).refusals.empty();
}

}  // namespace headroom

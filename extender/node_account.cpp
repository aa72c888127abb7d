#include "extender/node_account.h"

#include "analysis/admission/cpu_manager.h"
#include "analysis/admission/wording.h"
#include "model/names.h"
#include "model/snapshot.h"
#include "summary/read_back.h"

namespace headroom {
namespace {

// An agent that runs has published a pod's end well before this.
constexpr Seconds kOvertakenAfter = 1min;

const Refusal kHeldForOthers{Refusal::Kind::kHeld,
                             "node(s) whose room is held for pods that are being scheduled: it will be tried again"};
const Refusal kReportLags{Refusal::Kind::kWaiting,
                          "node(s) whose report still counts a pod that has gone: it will be tried again"};
const Refusal kKeptForHigherPriority{Refusal::Kind::kWaiting,
                                     "node(s) for which a pod of higher priority is waiting: it will be tried again"};
const Refusal kDiskTooSmall{Refusal::Kind::kRisk, "node(s) " + text_of(reason::DiskTooSmall()).with_advice()};

bool refuses_for_disk(const DiskRoom& disk, const PodFacts& pod) {
  const auto too_small = weigh_disk(disk, pod.disk);
  return too_small && extender_refuses(*too_small, pod.critical);
}

bool is_released(const ReservationRef& reservation) { return reservation->released; }

}  // namespace

NodeReport::NodeReport(const NodeCapacity& capacity, const v1::Fleet::Node& report, Instant now)
    : pools(std::make_shared<const PoolState>(pool_state_of(capacity))),
      annotation(id_of(lookup(capacity.node.value().object->metadata().annotations(), kReportAnnotation))),
      disks(capacity.disks),
      counted(report.report()),
      cpu_millis(report.advertised_cpu_millis()),
      corrected_memory(capacity.corrected_memory),
      forecast(!report.report().forecasts().empty()),
      expires(std::min(to_instant(report.heartbeat()), now) + kStaleAfter) {
  for (const v1::NodeSummary::VmDisk& disk : report.report().vm_disks())
    vm_disks.emplace_back(id_of(disk.pod()), disk.actual_bytes() + disk.promised_bytes());
}

void NodeAccount::set_report(std::unique_ptr<const NodeReport> report) {
  if (!report || !report_ || report->annotation != report_->annotation) overtaken_at_.reset();
  report_ = std::move(report);
  empty_ = nullptr;
  const AdmissionPolicy* policy = report_ ? report_->pools->capacity->policy.get() : nullptr;
  cpu_policy_ = policy != nullptr ? policy->cpu : CpuPolicy::kNone;
  memory_policy_ = policy != nullptr ? policy->memory : MemoryPolicy::kNone;
}

void NodeAccount::settle(AdmissionCache& cache, const NeedOf& need_of, Instant now) {
  forget_replay();
  if (!report_) {
    settled_ = PoolState();
    reservations_.clear();
    return;
  }
  const CountedPods& counted = report_->counted;
  settled_ = *report_->pools;
  cpu_millis_ = memory_bytes_ = 0;
  has_terminating_pod_ = false;
  std::size_t marks = 0;
  std::vector<Footprint> writers;
  for (const PodFacts* pod : pods_) {
    cpu_millis_ += pod->cpu_millis;
    memory_bytes_ += pod->memory_bytes;
    marks += counted.marks_of(*pod);
    if (concerns(*pod) && !counted.has_placed(*pod)) settled_ = *cache.after(settled_, pod->shape);
    if (concerns(*pod) && pod->terminating) has_terminating_pod_ = true;
    const DiskNeed need = counted.has_measured(*pod) ? pod->disk : need_of(*pod);
    if (need.bytes() > 0) writers.emplace_back(*pod).disk = need;
  }
  disks_ = report_->disks;
  counted.charge_disks(disks_, writers);
  overtaken_at_ = marks < counted.marks() ? std::optional(overtaken_at_.value_or(now)) : std::nullopt;
  believed_until_ =
      overtaken_at_ ? std::min<Instant>(report_->expires, *overtaken_at_ + kOvertakenAfter) : report_->expires;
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

const Refusal* NodeAccount::lasting_refusal(const PodFacts& pod, AdmissionCache& cache, const Budget& budget) const {
  const Refusal* refusal = pod.shape.bytes.empty() ? nullptr : cache.refusal(settled_, pod.shape, budget);
  if (refusal != nullptr) return refusal;
  const DiskRoom* disk = disks_.of(pod.disk).get();
  return disk != nullptr && refuses_for_disk(*disk, pod) ? &kDiskTooSmall : nullptr;
}

bool NodeAccount::holds_disk(const PodFacts& pod) const {
  const DiskRoom* own = disks_.of(pod.disk).get();
  if (own == nullptr || pod.disk.bytes() == 0) return false;
  const bool one_disk = disks_.volumes.get() != nullptr && disks_.volumes.value().name == disks_.layers.value().name;
  DiskRoom disk = *own;
  for (const ReservationRef& other : reservations_) {
    if (one_disk || other->pod.disk.to_volume == pod.disk.to_volume) disk.requested += other->pod.disk.bytes();
  }
  return refuses_for_disk(disk, pod);
}

bool NodeAccount::holds_pools(const PodFacts& pod, AdmissionCache& cache, Budget& budget) {
  if (!concerns(pod)) return false;
  const auto pools = [this](const PoolStateRef& charged) -> const PoolState& { return charged ? *charged : settled_; };
  for (; replayed_ < reservations_.size(); ++replayed_) {
    const PodFacts& other = reservations_[replayed_]->pod;
    if (!concerns(other)) continue;
    PoolStateRef next = cache.after(pools(held_), other.shape, budget);
    if (!next) return false;
    before_last_ = std::exchange(held_, std::move(next));
    last_ = &other.shape;
  }
  if (last_ == nullptr) return false;
  if (cache.refusal(*held_, pod.shape, budget) != nullptr) return true;
  // Bindings overtake one another, so this pod may reach the kubelet before the last.
  if (last_->id == pod.shape.id) return false;
  const PoolStateRef overtaking = cache.after(pools(before_last_), pod.shape, budget);
  return overtaking && cache.refusal(*overtaking, *last_, budget) != nullptr;
}

void NodeAccount::drop_released(const Reservations& holding) {
  std::erase_if(waiting_, is_released);
  const bool in_order = std::exchange(overtakings_seen_, holding.overtakings()) == holding.overtakings();
  const auto released =
      in_order ? std::ranges::subrange(reservations_.begin(), std::ranges::find_if_not(reservations_, is_released))
               : std::ranges::remove_if(reservations_, is_released);
  if (released.empty()) return;
  reservations_.erase(released.begin(), released.end());
  forget_replay();
}

const Refusal* NodeAccount::refusal(const PodFacts& pod, const Reservations& holding, AdmissionCache& cache,
                                    Budget& budget) {
  drop_released(holding);
  if (const Refusal* lasting = lasting_refusal(pod, cache, budget)) {
    if (!overtaken_at_) return lasting;
    const Refusal* always = refusal_when_empty(pod, cache, budget);
    return always != nullptr ? always : &kReportLags;
  }
  if (std::ranges::any_of(waiting_, [&](const ReservationRef& each) { return each->pod.priority > pod.priority; }))
    return &kKeptForHigherPriority;
  return !reservations_.empty() && (holds_disk(pod) || holds_pools(pod, cache, budget)) ? &kHeldForOthers : nullptr;
}

bool NodeAccount::has_nominated_pod() const {
  return std::ranges::any_of(reservations_, [](const ReservationRef& each) { return each->nominated; });
}

int NodeAccount::score(const PodFacts& pod) const {
  constexpr int kBest = 10;
  constexpr int kStranding = 6;
  constexpr int kMemoryOverstated = 2;
  if (report_->forecast) return 0;
  if (pod.memory_bytes > 0 && report_->corrected_memory &&
      memory_bytes_ + pod.memory_bytes > *report_->corrected_memory)
    return kMemoryOverstated;
  const CpuPool* pool = settled_.capacity->cpus.get();
  if (pool == nullptr || pod.cpu_millis == 0) return kBest;
  // A request can cost Guaranteed pods more than it takes: 10m may spoil a whole core.
  const auto on_offer = [&](std::int64_t more) {
    return exclusive_cpus(*pool, settled_.capacity->policy.value(),
                          Quantity::from_millis(report_->cpu_millis - cpu_millis_ - more));
  };
  return std::int64_t{on_offer(0) - on_offer(pod.cpu_millis)} * 1000 - pod.cpu_millis >= 500 ? kStranding : kBest;
}

bool NodeAccount::reports_rejection(const PodFacts& pod, AdmissionCache& cache, const Budget& budget) const {
  const Refusal* refusal = cache.refusal(*report_->pools, pod.shape, budget);
  return refusal != nullptr && refusal->kind == Refusal::Kind::kRejection;
}

const Refusal* NodeAccount::refusal_when_empty(const PodFacts& pod, AdmissionCache& cache, const Budget& budget) {
  if (pod.shape.bytes.empty()) return nullptr;
  if (!empty_) empty_ = std::make_shared<const PoolState>(pool_state_of(emptied(*report_->pools->capacity)));
  return cache.refusal(*empty_, pod.shape, budget);
}

// A report does not say which CPUs are whose, nor what each pod has written. So victims free what they asked for.
bool NodeAccount::may_take_without(const PodFacts& pod, std::span<const PodFacts* const> victims) const {
  if (overtaken_at_) return true;
  if (const DiskRoom* own = disks_.of(pod.disk).get()) {
    DiskRoom disk = *own;
    for (const PodFacts* victim : victims)
      disk.writable = std::min(disk.writable + victim->disk.bytes(), kMostDiskBytes);
    if (refuses_for_disk(disk, pod)) return false;
  }
  const CpuPool* pool = settled_.capacity->cpus.get();
  if (pool == nullptr || cpu_policy_ != CpuPolicy::kStatic || pod.exclusive_cpus == 0) return true;
  std::int64_t left = pool->free.size() - pod.exclusive_cpus;
  for (const PodFacts* victim : victims) left += victim->exclusive_cpus;
  return left >= (settled_.capacity->policy.value().reserved_outside_pool ? 1 : 0);
}

}  // namespace headroom

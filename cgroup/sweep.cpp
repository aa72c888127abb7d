#include "cgroup/sweep.h"

#include "base/units.h"

namespace headroom {
namespace {

constexpr unsigned kReadingsPerTurn = 4;
constexpr std::int64_t kNoteworthyMemory = kMiB;

}  // namespace

bool CgroupSweep::Reading::has_moved_to(std::optional<std::int64_t> now) const {
  return std::abs(now.value_or(-kGiB) - memory.value_or(-kGiB)) >= kNoteworthyMemory;
}

void CgroupSweep::begin(const PodList& pods, const v1::CpuCheckpoint& checkpoint) {
  ++readings_;
  shared_cpus_ = checkpoint.default_cpus();
  const bool renews_lows = uptime() - lows_renewed_at_ >= 10min;
  if (renews_lows) lows_renewed_at_ = uptime();
  for (const auto& pod : pods) {
    Entry& entry = entries_[pod->uid];
    if (renews_lows) entry.earlier_low = std::exchange(entry.low, Entry().low);
    entry.listed_in = readings_;
    // Static pods are the ones that get pinned from outside, and overhead is measured by the second.
    const bool ordinary =
        pod->parsed && pod->parsed->overhead.empty() && !is_static(pod->object) && !has_workload_target(pod->object);
    entry.pod = ordinary && pod->object.status().phase() == "Running" ? &*pod->parsed : nullptr;
  }
  std::erase_if(entries_, [this](const auto& each) { return each.second.listed_in != readings_; });
  for (const v1::CpuCheckpoint::Entry& pinned : checkpoint.entries()) {
    if (const auto entry = entries_.find(pinned.pod_uid()); entry != entries_.end()) entry->second.pod = nullptr;
  }
}

CgroupSweep::Reading* CgroupSweep::last_reading(const std::string& uid, const std::string& all_cpus) {
  const auto found = entries_.find(uid);
  if (after_kill_ || found == entries_.end() || (std::hash<std::string>()(uid) + readings_) % kReadingsPerTurn == 0)
    return nullptr;
  Entry& entry = found->second;
  if (entry.pod == nullptr || entry.reading.pod.effective_cpus() != all_cpus) return nullptr;
  const std::string& ordinary = shared_cpus_.empty() ? all_cpus : shared_cpus_;
  const auto is_settled = [&](const PodContainer& container) {
    const auto child = std::ranges::find(entry.reading.pod.children(), container.id(), &v1::Cgroups::Child::id);
    if (child == entry.reading.pod.children().end()) return container.role == PodContainer::Role::kInit;
    return child->effective_cpus() == ordinary && !child->has_thread_cpus() && !child->has_unreclaimable_bytes();
  };
  return std::ranges::all_of(entry.pod->containers, is_settled) ? &entry.reading : nullptr;
}

void CgroupSweep::keep(const v1::Cgroups::Pod& pod, std::optional<std::int64_t> memory) {
  const auto entry = entries_.find(pod.uid());
  if (entry == entries_.end() || entry->second.pod == nullptr) return;
  entry->second.reading = {pod, memory};
  entry->second.reading.pod.clear_peak_rise_bytes();
}

std::int64_t CgroupSweep::memory_growth(const std::string& uid, std::int64_t bytes) {
  const auto found = entries_.find(uid);
  if (found == entries_.end()) return 0;
  Entry& entry = found->second;
  entry.low = std::min(entry.low, bytes);
  return bytes - std::min(entry.low, entry.earlier_low);
}

void CgroupSweep::note_kills(std::int64_t kills) { after_kill_ = std::exchange(kills_, kills) != kills; }

std::int64_t CgroupSweep::peak_rise(const std::string& uid, std::int64_t peak) {
  const auto entry = entries_.find(uid);
  if (entry == entries_.end()) return 0;
  const std::int64_t last = std::exchange(entry->second.peak, peak);
  // What a pod held when it was first read is no rise at the next reading.
  const std::int64_t before = std::exchange(entry->second.earlier_peak, last > 0 ? last : peak);
  return after_kill_ && readings_ > 1 ? std::max<std::int64_t>(peak - before, 0) : 0;
}

}  // namespace headroom

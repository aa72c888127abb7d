#include "cgroup/sweep.h"

#include "base/units.h"
#include "model/pod.h"

namespace headroom {
namespace {

constexpr unsigned kReadingsPerTurn = 4;
constexpr std::int64_t kNoteworthyMemory = kMiB;

}  // namespace

void CgroupSweep::begin(const v1::Snapshot& snapshot) {
  ++readings_;
  shared_cpus_ = snapshot.checkpoint().default_cpus();
  for (const v1::Pod& pod : snapshot.pods().items()) {
    Entry& entry = entries_[uid_on_node(pod)];
    entry.listed_in = readings_;
    // Static pods are the ones that get pinned from outside, and overhead is measured by the second.
    entry.pod = pod.spec().overhead().empty() && !is_static(pod) && !has_workload_target(pod) ? &pod : nullptr;
  }
  std::erase_if(entries_, [this](const auto& each) { return each.second.listed_in != readings_; });
  for (const v1::CpuCheckpoint::Entry& pinned : snapshot.checkpoint().entries()) {
    if (const auto entry = entries_.find(pinned.pod_uid()); entry != entries_.end()) entry->second.pod = nullptr;
  }
}

const v1::Cgroups::Pod* CgroupSweep::last_reading(const std::string& uid, const std::string& all_cpus,
                                                  std::optional<std::int64_t> memory) {
  const auto found = entries_.find(uid);
  if (found == entries_.end() || (std::hash<std::string>()(uid) + readings_) % kReadingsPerTurn == 0) return nullptr;
  const Entry& entry = found->second;
  if (entry.pod == nullptr || entry.reading.effective_cpus() != all_cpus || entry.pod->status().phase() != "Running" ||
      std::abs(memory.value_or(-kGiB) - entry.memory.value_or(-kGiB)) >= kNoteworthyMemory)
    return nullptr;
  const std::string& ordinary = shared_cpus_.empty() ? all_cpus : shared_cpus_;
  const auto is_settled = [&](const PodContainer& container) {
    const auto child = std::ranges::find(entry.reading.children(), container.id(), &v1::Cgroups::Child::id);
    if (child == entry.reading.children().end()) return container.role == PodContainer::Role::kInit;
    return child->effective_cpus() == ordinary && !child->has_thread_cpus() && !child->has_unreclaimable_bytes();
  };
  return std::ranges::all_of(containers_of(*entry.pod), is_settled) ? &entry.reading : nullptr;
}

void CgroupSweep::keep(const v1::Cgroups::Pod& pod, std::optional<std::int64_t> memory) {
  const auto entry = entries_.find(pod.uid());
  if (entry == entries_.end() || entry->second.pod == nullptr) return;
  entry->second.reading = pod;
  entry->second.memory = memory;
}

}  // namespace headroom

#include "storage/worker.h"

#include <linux/magic.h>
#include <pthread.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <thread>

#include "base/clock.h"
#include "base/units.h"

namespace headroom {
namespace {

constexpr Seconds kStuckAfter = 1min;
constexpr int kStepsBetweenSmallChanges = 5;  // and between looks at volumes in memory
constexpr std::int64_t kNoteworthyBytes = 4 * kMiB;
constexpr std::int64_t kNoteworthyInodes = 1000;

bool in_memory(const UsageTarget& target) { return target.kind == v1::DiskUsage::Item::MEMORY_VOLUME; }

// Such a volume is a tmpfs of its own, once the kubelet has mounted it.
RootUsage measure_memory_volume(const std::string& path) {
  RootUsage usage{.path = path, .measured = true};
  if (struct statfs figures{}; ::statfs(path.c_str(), &figures) == 0 && figures.f_type == TMPFS_MAGIC) {
    usage.bytes = static_cast<std::int64_t>(figures.f_blocks - figures.f_bfree) * figures.f_bsize;
    usage.inodes = static_cast<std::int64_t>(figures.f_files - figures.f_ffree);
  }
  return usage;
}

std::int64_t deleted_bytes(const TrackedUsage& usage) {
  std::int64_t bytes = 0;
  for (const DeletedUsage& each : usage.deleted) bytes += each.bytes;
  return bytes;
}

}  // namespace

void become_background_thread(const char* name) {
  constexpr int kOneThread = 1;
  constexpr int kIdleClass = 3 << 13;
  ::pthread_setname_np(::pthread_self(), name);
  ::setpriority(PRIO_PROCESS, static_cast<id_t>(::gettid()), 19);
  ::syscall(SYS_ioprio_set, kOneThread, 0, kIdleClass);
}

const RootUsage* find_root(const TrackedUsage& usage, const std::string& path) {
  const auto found = std::ranges::lower_bound(usage.roots, path, {}, &RootUsage::path);
  return found != usage.roots.end() && found->path == path ? &*found : nullptr;
}

void UsageWorker::ensure_running(const std::string& filesystem_path, const std::string& proc_path, bool hurry) {
  try {
    if (!running_) std::thread(&UsageWorker::run, shared_from_this(), filesystem_path, proc_path, hurry).detach();
    running_ = true;
  } catch (const std::system_error&) {
    running_ = false;
  }
}

void UsageWorker::set_targets(std::vector<UsageTarget> targets, UsageMonitor::ProcessLister list_processes) {
  const std::lock_guard lock(mutex_);
  list_processes_ = std::move(list_processes);
  if (targets == *targets_) return;
  if (targets_->empty()) signal_.wake();
  targets.shrink_to_fit();
  targets_ = std::make_shared<const std::vector<UsageTarget>>(std::move(targets));
  measured_ = false;
}

bool UsageWorker::measured() const {
  const std::lock_guard lock(mutex_);
  return measured_;
}

bool UsageWorker::moved() const {
  const std::lock_guard lock(mutex_);
  if (usage_ == taken_) return false;
  if (std::abs(deleted_bytes(*usage_) - deleted_bytes(*taken_)) >= kNoteworthyBytes) return true;
  if (usage_->roots.size() != taken_->roots.size()) return true;
  return !std::ranges::equal(usage_->roots, taken_->roots, [](const RootUsage& now, const RootUsage& before) {
    return now.measured == before.measured && std::abs(now.bytes - before.bytes) < kNoteworthyBytes &&
           std::abs(now.inodes - before.inodes) < kNoteworthyInodes;
  });
}

UsageWorker::Published UsageWorker::take() {
  const std::lock_guard lock(mutex_);
  taken_ = usage_;
  return {targets_, usage_, uptime() - stepped_at_ > kStuckAfter};
}

std::vector<OwnedProcess> UsageWorker::list_processes() const {
  std::unique_lock lock(mutex_);
  const UsageMonitor::ProcessLister list = list_processes_;
  lock.unlock();
  return list ? list() : std::vector<OwnedProcess>();
}

void UsageWorker::run(std::string filesystem_path, std::string proc_path, bool hurry) {
  become_background_thread("disk-usage");
  UsageTracker tracker(
      {std::move(filesystem_path), std::move(proc_path), [this] { return list_processes(); }, &signal_.stopped()});
  std::shared_ptr<const std::vector<UsageTarget>> applied;
  DiskAmount unpublished;
  bool changed = false;
  for (int step = 0; step == 0 || signal_.sleep(hurry && !measured() ? 0s : 1s); ++step) {
    std::unique_lock lock(mutex_);
    const auto targets = targets_;
    lock.unlock();

    if (targets != applied) {
      changed = true;
      std::vector<UsageRoot> roots;
      for (const UsageTarget& target : *targets) {
        if (!in_memory(target)) roots.push_back(target.root);
      }
      tracker.set_roots(roots);
      applied = targets;
    }
    changed |= tracker.step(hurry ? Uptime(Seconds(step)) : uptime());
    const bool in_turn = step % kStepsBetweenSmallChanges == 0;
    changed |= in_turn && std::ranges::any_of(*targets, in_memory);
    // Some log grows every second, and a copy of every root's figures is dear.
    unpublished += tracker.take_movement();
    const bool urgent = !measured() || unpublished.bytes >= kNoteworthyBytes || unpublished.inodes >= kNoteworthyInodes;
    std::shared_ptr<TrackedUsage> usage;
    if (changed && (urgent || in_turn)) {
      changed = false;
      unpublished = {};
      usage = std::make_shared<TrackedUsage>(tracker.usage());
      for (const UsageTarget& target : *targets) {
        if (in_memory(target)) usage->roots.push_back(measure_memory_volume(target.root.path));
      }
      std::ranges::sort(usage->roots, {}, &RootUsage::path);
    }

    lock.lock();
    stepped_at_ = uptime();
    if (!usage) continue;
    measured_ = targets == targets_ && std::ranges::all_of(usage->roots, &RootUsage::measured);
    usage_ = std::move(usage);
    if (on_change_) on_change_();
  }
}

}  // namespace headroom

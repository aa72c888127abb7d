// One filesystem's tracker and its thread. Internal to this folder.
#pragma once

#include <mutex>

#include "base/clock.h"
#include "base/wake_signal.h"
#include "storage/monitor.h"

namespace headroom {

// The thread shares ownership and is never joined, since a hung mount would not let it end.
class UsageWorker : public std::enable_shared_from_this<UsageWorker> {
 public:
  struct Published {
    std::shared_ptr<const std::vector<UsageTarget>> targets;  // the newest
    std::shared_ptr<const TrackedUsage> usage;                // roots sorted by path
    bool stuck = false;
  };

  explicit UsageWorker(std::function<void()> on_change) : on_change_(std::move(on_change)) {}

  // While no thread can be had, nothing is measured.
  void ensure_running(const std::string& filesystem_path, const std::string& proc_path, bool hurry);
  void stop() { signal_.stop(); }

  void set_targets(std::vector<UsageTarget> targets, UsageMonitor::ProcessLister list_processes);
  bool measured() const;
  bool moved() const;
  Published take();

 private:
  void run(std::string filesystem_path, std::string proc_path, bool hurry);
  std::vector<OwnedProcess> list_processes() const;

  std::function<void()> on_change_;
  WakeSignal signal_;
  mutable std::mutex mutex_;
  std::shared_ptr<const std::vector<UsageTarget>> targets_ = std::make_shared<std::vector<UsageTarget>>();
  UsageMonitor::ProcessLister list_processes_;
  std::shared_ptr<const TrackedUsage> usage_ = std::make_shared<TrackedUsage>();
  std::shared_ptr<const TrackedUsage> taken_ = usage_;
  bool measured_ = false;
  bool running_ = false;
  Uptime stepped_at_ = uptime();
};

// The lowest priority for CPU and for I/O.
void become_background_thread(const char* name);

// Null if the root is not among them.
const RootUsage* find_root(const TrackedUsage& usage, const std::string& path);

}  // namespace headroom

// The filesystems and the usage in a live Snapshot. Internal to this folder.
#pragma once

#include "base/latest.h"
#include "collect/usage_targets.h"
#include "storage/host_growth.h"

namespace headroom {

class DiskCollector {
 public:
  DiskCollector(const HostRoot& root, bool once, std::function<void()> on_change)
      : root_(root), reader_(root), monitor_(root.plain("/proc"), once, std::move(on_change)) {}

  // The host's path for each role. A path that is not known is left out.
  using Paths = std::map<v1::Filesystem::Role, std::string>;
  void set_paths(Paths paths) { paths_ = std::move(paths); }
  Status read_filesystems(v1::Snapshot& snapshot);

  // `pods_cgroup` is where to look for the processes that may hold deleted files; empty if unknown.
  void follow(const PodList& pods, bool estimate, const RuntimeState& runtime, const std::string& pods_cgroup);
  void seek_host_growth(const std::map<std::string, Instant>& devices);
  Status read_usage(v1::Snapshot& snapshot) const;
  // Since the last `read_usage`, by enough to be worth a report.
  bool moved() const { return monitor_.moved(); }
  const UsageMonitor& monitor() const { return monitor_; }

 private:
  HostRoot root_;
  FilesystemReader reader_;
  UsageMonitor monitor_;
  Paths paths_;
  FoundFilesystems last_found_;
  v1::DiskUsage untracked_;
  std::map<std::string, HostGrowthSearch> searches_;  // by device
  // What the searches' threads need to list the pods' processes.
  struct PodNames {
    std::string cgroup;
    std::map<std::string, std::string> by_uid;
  };
  std::shared_ptr<Latest<PodNames>> pod_names_ = std::make_shared<Latest<PodNames>>();
  bool processes_known_ = false;
};

}  // namespace headroom

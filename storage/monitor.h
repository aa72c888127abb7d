// Keeps pods' disk usage current, with one tracker on a thread of its own for each filesystem.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "base/result.h"
#include "headroom/v1/snapshot.pb.h"
#include "storage/usage/tracker.h"

namespace headroom {

struct UsageTarget {
  UsageRoot root;
  v1::DiskUsage::Item::Kind kind = v1::DiskUsage::Item::VOLUME;
  std::string name;

  bool operator==(const UsageTarget&) const = default;
};

struct DeviceTargets {
  std::string local_path;  // any directory on the device
  std::vector<UsageTarget> targets;
};

class UsageWorker;

class UsageMonitor {
 public:
  using ProcessLister = std::function<std::vector<OwnedProcess>()>;

  // With `hurry`, the trackers do not pace themselves: for a single reading that someone waits for. They call
  // `on_change` from their threads, which may outlive this.
  UsageMonitor(std::string proc_path, bool hurry, std::function<void()> on_change = {})
      : proc_path_(std::move(proc_path)), hurry_(hurry), on_change_(std::move(on_change)) {}
  UsageMonitor(const UsageMonitor&) = delete;
  UsageMonitor& operator=(const UsageMonitor&) = delete;
  ~UsageMonitor();

  void set_targets(std::map<std::string, DeviceTargets> by_device, const ProcessLister& list_processes);
  // Returns when every target has been measured, or after `patience`.
  void await_measured(Seconds patience) const;
  // Whether a tree has changed by enough to be worth a report since the last `read`.
  bool moved() const;
  // Never blocks. A tracker that is stuck leaves its pods incomplete, and is named in the error.
  Status read(v1::DiskUsage& usage) const;

 private:
  std::string proc_path_;
  bool hurry_;
  std::function<void()> on_change_;
  std::map<std::string, std::shared_ptr<UsageWorker>> workers_;
};

}  // namespace headroom

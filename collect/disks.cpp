#include "collect/disks.h"

#include "base/text.h"
#include "cgroup/layout.h"

namespace headroom {

Status DiskCollector::read_filesystems(v1::Snapshot& snapshot) {
  snapshot.clear_filesystems();
  std::vector<std::string> problems;
  for (const auto& [role, path] : paths_) {
    auto found = reader_.read(role, path);
    if (found) {
      *snapshot.add_filesystems() = found->filesystem;
      last_found_[role] = *std::move(found);
    } else if (!found.error().absent || role == v1::Filesystem::NODEFS || role == v1::Filesystem::IMAGEFS) {
      // The tracker of a filesystem that hangs stays, so that it is never replaced by a second that hangs too.
      problems.push_back(found.error().message);
    }
  }
  if (paths_.empty()) return absence("no kubelet and no runtime");
  return problems.empty() ? Status() : Error{join(problems, "; ")};
}

void DiskCollector::follow(const v1::Pods& pods, const RuntimeState& runtime, const std::string& pods_cgroup) {
  UsagePlan plan = plan_usage(root_, pods, runtime, last_found_);
  untracked_ = std::move(plan.untracked);
  processes_known_ = !pods_cgroup.empty();
  monitor_.set_targets(std::move(plan.by_device), [pods_cgroup] {
    std::vector<OwnedProcess> processes;
    for (PodProcess& each : list_pod_processes(pods_cgroup)) processes.push_back({printable(each.uid), each.pid});
    return processes;
  });
}

Status DiskCollector::read_usage(v1::Snapshot& snapshot) const {
  if (!snapshot.has_pods()) return absence("the pods are unknown");
  v1::DiskUsage usage;
  Status status = monitor_.read(usage);
  merge_usage(untracked_, usage);
  if (!processes_known_) usage.set_deleted_files_known(false);
  *snapshot.mutable_usage() = std::move(usage);
  return status;
}

}  // namespace headroom

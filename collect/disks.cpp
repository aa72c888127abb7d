#include "collect/disks.h"

#include "base/file.h"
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

void DiskCollector::follow(const PodList& pods, bool estimate, const RuntimeState& runtime,
                           const std::string& pods_cgroup) {
  UsagePlan plan = plan_usage(root_, pods, estimate, runtime, last_found_);
  untracked_ = std::move(plan.untracked);
  processes_known_ = !pods_cgroup.empty();
  auto names = std::make_shared<PodNames>(PodNames{pods_cgroup});
  for (const auto& pod : pods) {
    if (pod->parsed) names->by_uid[pod->uid] = pod->name;
  }
  pod_names_->set(std::move(names));
  monitor_.set_targets(std::move(plan.by_device), [pods_cgroup] {
    std::vector<OwnedProcess> processes;
    for (PodProcess& each : list_pod_processes(pods_cgroup)) processes.push_back({printable(each.uid), each.pid});
    return processes;
  });
}

void DiskCollector::seek_host_growth(const std::map<std::string, Instant>& devices) {
  std::erase_if(searches_, [&](const auto& entry) { return !devices.contains(entry.first); });
  for (const auto& [device, since] : devices) {
    GrowthQuery query{.device = device, .root_prefix = root_.plain(""), .since = since};
    query.list_pods = [latest = pod_names_] {
      std::map<std::string, std::vector<int>> pods;
      const auto names = latest->get();
      for (const PodProcess& each : names ? list_pod_processes(names->cgroup) : std::vector<PodProcess>()) {
        if (const auto name = names->by_uid.find(each.uid); name != names->by_uid.end())
          pods[name->second].push_back(each.pid);
      }
      return pods;
    };
    for (const auto& [role, found] : last_found_) {
      if (found.filesystem.device() == device) query.local_path = found.local_path;
      // The runtime names one directory of its store; the rest lie beside it.
      const bool is_runtimes = role == v1::Filesystem::IMAGEFS || role == v1::Filesystem::CONTAINERFS;
      if (role != v1::Filesystem::NODEFS)
        query.passed_over.push_back(is_runtimes ? parent_path(found.local_path) : found.local_path);
    }
    if (!query.local_path.empty()) searches_.try_emplace(device, std::move(query));
  }
}

Status DiskCollector::read_usage(v1::Snapshot& snapshot) const {
  if (!snapshot.has_pods()) return absence("the pods are unknown");
  v1::DiskUsage usage;
  Status status = monitor_.read(usage);
  merge_usage(untracked_, usage);
  for (const auto& [device, search] : searches_) {
    if (const auto found = search.found()) usage.mutable_host_growth()->Add(found->begin(), found->end());
  }
  if (!processes_known_) usage.set_deleted_files_known(false);
  *snapshot.mutable_usage() = std::move(usage);
  return status;
}

}  // namespace headroom

#include "collect/volumes.h"

#include "base/file.h"
#include "base/text.h"
#include "cgroup/layout.h"
#include "storage/pod_mounts.h"

namespace headroom {
namespace {

// Each costs a thread for as long as it hangs.
constexpr int kMostHungVolumes = 8;

using NamedPaths = std::map<std::string, std::string>;

std::size_t count_claims(const v1::Pod& pod) {
  return static_cast<std::size_t>(std::ranges::count_if(pod.spec().volumes(), [](const v1::Volume& each) {
    return each.has_persistent_volume_claim() || each.has_ephemeral();
  }));
}

// The kubelet mounts a volume at pods/UID/volumes/PLUGIN/NAME, and a CSI driver's one level further down.
NamedPaths kubelet_mounts(const std::vector<Mount>& host, const std::string& directory, std::size_t& read_only) {
  NamedPaths found;
  for (const Mount& mount : host) {
    if (!mount.point.starts_with(directory)) continue;
    const auto parts = split(std::string_view(mount.point).substr(directory.size()), '/');
    if (parts.size() != (parts[0] == "kubernetes.io~csi" ? 3 : 2)) continue;
    const auto is = [&](std::string_view plugin) { return split_once(parts[0], '~').second == plugin; };
    if (is("empty-dir") || is("secret") || is("configmap") || is("projected") || is("downward-api")) continue;
    if (mount.read_only) {
      ++read_only;
    } else {
      found.emplace(parts[1], mount.point);
    }
  }
  return found;
}

}  // namespace

void VolumeReader::follow(const PodList& pods, const std::string& kubelet_root, const std::string& pods_cgroup) {
  std::map<std::string, PodVolumes> next;
  std::vector<const ListedPod*> changed;
  for (const auto& pod : pods) {
    if (!pod->parsed || count_claims(pod->object) == 0) continue;
    std::string containers;
    for (const Container& each : pod->parsed->containers) containers += each.running() ? each.id() : "";
    PodVolumes& own = next[pod->uid] = std::move(pods_[pod->uid]);
    if (std::exchange(own.containers, containers) != containers && own.volumes.empty()) changed.push_back(pod.get());
  }
  pods_ = std::move(next);
  if (changed.empty()) return;

  const std::string proc = root_.plain("/proc");
  const auto host = parse_mountinfo(read_file(proc + "/1/mountinfo").value_or(""));
  // The mount table has the kubelet's directory without its symlinks.
  const std::string pods_directory = listing_guard_
                                         .run<std::string>([root = root_, kubelet_root] {
                                           return root.resolve(kubelet_root + "/pods").substr(root.plain("").size());
                                         })
                                         .value_or(kubelet_root + "/pods");
  std::optional<std::vector<PodProcess>> processes;
  for (const ListedPod* pod : changed) {
    std::size_t read_only = 0;
    NamedPaths found = kubelet_mounts(host, fmt::format("{}/{}/volumes/", pods_directory, pod->uid), read_only);
    // A PersistentVolume of the type hostPath, as local-path provisioners make, shows only in the containers.
    if (found.size() + read_only < count_claims(pod->object)) {
      if (!processes) processes = list_pod_processes(pods_cgroup);
      std::vector<int> pids;
      for (const PodProcess& each : *processes) {
        if (each.uid == pod->uid) pids.push_back(each.pid);
      }
      for (const auto& [path, device] : writable_host_directories(proc, pids, host)) {
        const auto on_device = [&](const auto& each) { return mount_holding(host, each.second)->device == device; };
        if (!path_within(path, pods_directory) && std::ranges::none_of(found, on_device)) found.emplace(path, path);
      }
    }
    for (const auto& [name, path] : found) pods_[pod->uid].volumes.push_back({name, path});
  }
}

Status VolumeReader::read(v1::Snapshot& snapshot) {
  if (pods_.empty()) return absence("no pod has a persistent volume");
  const auto is_watched = [&](const std::string& device) {
    return std::ranges::any_of(snapshot.filesystems(), [&](const v1::Filesystem& each) {
      return each.role() <= v1::Filesystem::CONTAINERFS && each.device() == device;
    });
  };
  std::ptrdiff_t hung = 0;
  for (const auto& [uid, pod] : pods_) hung += std::ranges::count(pod.volumes, true, &Volume::hung);
  std::vector<std::string> problems;
  for (auto& [uid, pod] : pods_) {
    for (Volume& volume : pod.volumes) {
      if (hung >= kMostHungVolumes && !volume.hung) continue;
      auto found = reader_.read(volume.host_path, volume.guard);
      const bool fails = !found && !found.error().absent;
      if (fails) problems.push_back(found.error().message);
      hung += static_cast<int>(volume.guard.is_stuck()) - static_cast<int>(volume.hung);
      volume.hung = volume.guard.is_stuck();
      if (!found || is_watched(found->filesystem.device())) continue;
      v1::VolumeSpace& space = *snapshot.add_volumes();
      space.set_pod_uid(uid);
      space.set_name(printable(volume.name));
      v1::Filesystem& figures = *space.mutable_filesystem() = std::move(found->filesystem);
      if (figures.has_quota_available_bytes()) figures.set_available_bytes(figures.quota_available_bytes());
    }
  }
  if (problems.empty()) return {};
  return Error{join_some(problems, 3) +
               (hung >= kMostHungVolumes ? "; no other volume is asked while so many hang" : "")};
}

}  // namespace headroom

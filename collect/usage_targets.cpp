#include "collect/usage_targets.h"

#include "base/file.h"
#include "model/names.h"
#include "model/pod.h"

namespace headroom {
namespace {

using Kind = v1::DiskUsage::Item;
using Shape = UsageRoot::Shape;

class UsagePlanner {
 public:
  UsagePlanner(const HostRoot& root, const RuntimeState& runtime, const FoundFilesystems& filesystems)
      : root_(root), runtime_(runtime), filesystems_(filesystems) {}

  void add_pod(const v1::Pod& pod, bool estimate) {
    const std::string uid = uid_on_node(pod);
    const bool finished = is_finished(pod);
    if (has_key(pod.metadata().annotations(), kCondensedAnnotation)) return untracked(uid).set_incomplete(true);
    // Until a container runs the kubelet has no figures either, and ranks the pod first.
    const std::vector<PodContainer> containers = containers_of(pod);
    if (std::ranges::none_of(containers, [](const PodContainer& each) { return !each.id().empty(); })) return;

    const std::string logs = fmt::format("{}_{}_{}", pod.metadata().namespace_(), pod.metadata().name(), uid);
    add(v1::Filesystem::LOGS, {{logs, uid, Shape::kFiles}, finished ? Kind::DEAD_LOGS : Kind::POD_FILES});
    for (const PodContainer& container : containers) {
      add(v1::Filesystem::LOGS, {{logs + "/" + container.name(), uid, Shape::kFiles},
                                 container.running() ? Kind::LOGS : Kind::DEAD_LOGS,
                                 container.name()});
      const auto known = runtime_.containers.find(std::string(container.id()));
      if (container.running() && known == runtime_.containers.end() && !runtime_.current)
        untracked(uid).set_incomplete(true);
    }
    if (finished) return;
    add(v1::Filesystem::PODS, {{uid + "/etc-hosts", uid, Shape::kFile}, Kind::POD_FILES});
    for (const v1::Volume& volume : pod.spec().volumes()) add_volume(uid, volume);
    // The runtime does not know a pod's volumes. Those in memory are other devices, which a walk leaves out.
    if (estimate && pod.spec().volumes().empty()) {
      add(v1::Filesystem::PODS, {{uid + "/volumes/kubernetes.io~empty-dir", uid}, Kind::VOLUME});
    }
  }

  void add_layer(const RuntimeContainer& container) {
    const auto filesystem = filesystems_.find(v1::Filesystem::CONTAINERFS);
    if (!container.running && !container.exited) return;
    const auto kind = container.running ? Kind::LAYER : Kind::DEAD_LAYER;
    if (filesystem != filesystems_.end() && !container.layer_path.empty()) {
      targets_of(filesystem->second)
          .push_back(
              {{local_layer_path(container.layer_path, filesystem->second), container.pod_uid, Shape::kTree, true},
               kind,
               container.name});
    } else if (filesystem != filesystems_.end() && container.layer) {
      Kind& item = *untracked(container.pod_uid).add_items();
      item.set_kind(kind);
      item.set_name(container.name);
      item.set_device(filesystem->second.filesystem.device());
      item.set_bytes(container.layer->bytes);
      item.set_inodes(container.layer->inodes);
    } else if (container.running) {
      untracked(container.pod_uid).set_incomplete(true);
    }
  }

  void add_image_blobs() {
    const auto filesystem = filesystems_.find(v1::Filesystem::IMAGEFS);
    if (filesystem == filesystems_.end() || runtime_.runtime.name() != "containerd") return;
    targets_of(filesystem->second)
        .push_back(
            {{parent_path(filesystem->second.local_path) + "/io.containerd.content.v1.content"}, Kind::IMAGE_BLOBS});
  }

  UsagePlan finish() { return std::move(plan_); }

 private:
  void add_volume(const std::string& uid, const v1::Volume& volume) {
    const char* plugin = volume.has_empty_dir()    ? "empty-dir"
                         : volume.has_config_map() ? "configmap"
                         : volume.has_git_repo()   ? "git-repo"
                                                   : nullptr;
    if (plugin == nullptr) return;
    add(v1::Filesystem::PODS, {{fmt::format("{}/volumes/kubernetes.io~{}/{}", uid, plugin, volume.name()), uid},
                               volume.empty_dir().medium().empty() ? Kind::VOLUME : Kind::MEMORY_VOLUME,
                               volume.name()});
  }

  // The target's path is relative to the role's directory.
  void add(v1::Filesystem::Role role, UsageTarget target) {
    const auto filesystem = filesystems_.find(role);
    if (filesystem == filesystems_.end()) return untracked(target.root.owner).set_incomplete(true);
    target.root.path = filesystem->second.local_path + "/" + target.root.path;
    targets_of(filesystem->second).push_back(std::move(target));
  }

  // The runtime's root may be a symlink, which is resolved in the filesystem's own path. Layers lie in that directory
  // or, with CRI-O, beside it.
  std::string local_layer_path(const std::string& host_path, const FoundFilesystem& store) const {
    const std::string& named = store.filesystem.path();
    if (path_within(host_path, named)) return store.local_path + host_path.substr(named.size());
    if (path_within(host_path, parent_path(named)))
      return parent_path(store.local_path) + host_path.substr(parent_path(named).size());
    return root_.plain(host_path);
  }

  std::vector<UsageTarget>& targets_of(const FoundFilesystem& found) {
    DeviceTargets& device = plan_.by_device[found.filesystem.device()];
    if (device.local_path.empty()) device.local_path = found.local_path;
    return device.targets;
  }

  v1::DiskUsage::Pod& untracked(const std::string& uid) {
    v1::DiskUsage::Pod& pod = *plan_.untracked.add_pods();
    pod.set_uid(uid);
    return pod;
  }

  const HostRoot& root_;
  const RuntimeState& runtime_;
  const FoundFilesystems& filesystems_;
  UsagePlan plan_;
};

}  // namespace

UsagePlan plan_usage(const HostRoot& root, const PodList& pods, bool estimate, const RuntimeState& runtime,
                     const FoundFilesystems& filesystems) {
  UsagePlanner planner(root, runtime, filesystems);
  for (const auto& pod : pods) planner.add_pod(pod->object, estimate);
  for (const auto& [id, container] : runtime.containers) planner.add_layer(container);
  planner.add_image_blobs();
  return planner.finish();
}

void merge_usage(const v1::DiskUsage& untracked, v1::DiskUsage& usage) {
  if (untracked.pods().empty()) return;
  std::map<std::string, v1::DiskUsage::Pod*> by_uid;
  for (v1::DiskUsage::Pod& pod : *usage.mutable_pods()) by_uid[pod.uid()] = &pod;
  for (const v1::DiskUsage::Pod& pod : untracked.pods()) {
    v1::DiskUsage::Pod*& into = by_uid[pod.uid()];
    if (into == nullptr) into = usage.add_pods();
    into->MergeFrom(pod);
  }
}

}  // namespace headroom

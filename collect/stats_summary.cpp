#include "collect/stats_summary.h"

#include <algorithm>

#include "base/document/json.h"
#include "collect/capture.h"
#include "collect/sources.h"
#include "headroom/internal/v1/files.pb.h"
#include "model/pod.h"
#include "model/snapshot.h"
#include "model/threshold.h"

namespace headroom {
namespace {

using Summary = internal::v1::StatsSummary;
using Item = v1::DiskUsage::Item;

// The summary names no devices. Its figures are taken moments apart, so free space can differ a little on one device.
bool same_device(const Summary::Fs& left, const Summary::Fs& right) {
  const auto gap = std::abs(static_cast<double>(left.available_bytes()) - static_cast<double>(right.available_bytes()));
  return left.capacity_bytes() == right.capacity_bytes() && left.inodes() == right.inodes() &&
         gap <= static_cast<double>(left.capacity_bytes()) / 50;
}

// `device` is the name to use unless df has given one. Gives the name used.
std::string set_filesystem(v1::Snapshot& snapshot, v1::Filesystem::Role role, const Summary::Fs& fs,
                           const std::string& device) {
  if (!fs.has_capacity_bytes() || !fs.has_available_bytes()) return device;
  auto& all = *snapshot.mutable_filesystems();
  const auto known = std::ranges::find(all, role, &v1::Filesystem::role);
  v1::Filesystem& filesystem = known != all.end() ? *known : *all.Add();
  // df knows only the runtime's default paths; the kubelet knows which device is really in use.
  if (role != v1::Filesystem::NODEFS || filesystem.device().empty()) filesystem.set_device(device);
  if (filesystem.path().empty())
    filesystem.set_path(role == v1::Filesystem::NODEFS ? "the kubelet's root" : "the runtime's root");
  filesystem.set_role(role);
  filesystem.set_capacity_bytes(fs.capacity_bytes());
  filesystem.set_available_bytes(fs.available_bytes());
  // For imagefs, usedBytes is the images' share.
  filesystem.clear_used_bytes();
  if (role == v1::Filesystem::NODEFS && fs.has_used_bytes()) filesystem.set_used_bytes(fs.used_bytes());
  if (fs.has_inodes() && fs.has_inodes_free()) {
    filesystem.set_inodes(fs.inodes());
    filesystem.set_inodes_free(fs.inodes_free());
  }
  return filesystem.device();
}

bool has_size_of(const v1::Filesystem& known, const Summary::Fs& fs) {
  constexpr std::int64_t kRounding = 1 << 20;  // df counts in blocks
  return std::abs(known.capacity_bytes() - fs.capacity_bytes()) < kRounding;
}

// df can tell two like disks apart, and its name for one lets the logs on it count as watched.
std::string image_device(const v1::Snapshot& snapshot, const Summary::Node& node, const std::string& nodefs) {
  const Summary::Fs& images = node.runtime().image_fs();
  const v1::Filesystem* by_df = find_filesystem(snapshot, v1::Filesystem::IMAGEFS);
  if (by_df != nullptr && by_df->device() != nodefs && has_size_of(*by_df, images)) return by_df->device();
  if (!images.has_capacity_bytes() || same_device(images, node.fs())) return nodefs;
  for (const v1::Filesystem& known : snapshot.filesystems()) {
    if (known.device() != nodefs && has_size_of(known, images)) return known.device();
  }
  return "imagefs";
}

struct SummaryDevices {
  std::string node;
  std::string layers;
};

SummaryDevices add_filesystems(const Summary::Node& node, v1::Snapshot& snapshot) {
  const Summary::Fs& images = node.runtime().image_fs();
  const Summary::Fs& layers = node.runtime().has_container_fs() ? node.runtime().container_fs() : images;
  const std::string nodefs = set_filesystem(snapshot, v1::Filesystem::NODEFS, node.fs(), "nodefs");
  const std::string imagefs = image_device(snapshot, node, nodefs);
  const std::string containerfs = same_device(layers, images)      ? imagefs
                                  : same_device(layers, node.fs()) ? nodefs
                                                                   : "containerfs";
  set_filesystem(snapshot, v1::Filesystem::IMAGEFS, images, imagefs);
  set_filesystem(snapshot, v1::Filesystem::CONTAINERFS, layers, containerfs);
  return {nodefs, containerfs};
}

void add_gauges(const Summary::Node& node, v1::Snapshot& snapshot) {
  const auto add = [&](Signal signal, std::int64_t available, std::int64_t used) {
    v1::Gauge& gauge = *snapshot.add_gauges();
    gauge.set_signal(kSignalNames[signal]);
    gauge.set_from_kubelet(true);
    gauge.set_available(available);
    gauge.set_capacity(available + used);
  };
  const auto add_memory = [&](Signal signal, const Summary::Memory& memory) {
    if (memory.has_available_bytes() && memory.has_working_set_bytes())
      add(signal, memory.available_bytes(), memory.working_set_bytes());
  };
  add_memory(Signal::kMemoryBytes, node.memory());
  for (const Summary::Container& container : node.system_containers()) {
    if (container.name() == "pods") add_memory(Signal::kPodsMemoryBytes, container.memory());
  }
  if (const Summary::Rlimit& pids = node.rlimit(); pids.has_maxpid() && pids.has_curproc()) {
    add(Signal::kPids, std::max<std::int64_t>(pids.maxpid() - pids.curproc(), 0), pids.curproc());
  }
}

std::optional<Item::Kind> volume_kind(const v1::Pod& pod, const std::string& name) {
  const auto volume = std::ranges::find(pod.spec().volumes(), name, &v1::Volume::name);
  if (volume == pod.spec().volumes().end()) return std::nullopt;
  if (volume->has_empty_dir()) return volume->empty_dir().medium().empty() ? Item::VOLUME : Item::MEMORY_VOLUME;
  return volume->has_config_map() || volume->has_git_repo() ? std::optional(Item::VOLUME) : std::nullopt;
}

void add_pod_usage(const Summary::Pod& stats, const v1::Pod& pod, const SummaryDevices& devices,
                   v1::DiskUsage::Pod& usage) {
  usage.set_uid(uid_on_node(pod));
  if (stats.memory().has_working_set_bytes()) usage.set_working_set_bytes(stats.memory().working_set_bytes());
  if (stats.process_stats().has_process_count()) usage.set_tasks(stats.process_stats().process_count());
  // What can swap is not killed when its memory is full.
  const auto can_swap = [](const Summary::Container& each) { return each.swap().swap_available_bytes() > 0; };
  if (stats.memory().has_rss_bytes() && std::ranges::none_of(stats.containers(), can_swap))
    (*usage.mutable_anonymous_bytes())[""] = stats.memory().rss_bytes();
  Summary::Fs rest = stats.ephemeral_storage();
  const auto add = [&](Item::Kind kind, const std::string& name, const Summary::Fs& fs) {
    Item& item = *usage.add_items();
    item.set_kind(kind);
    item.set_name(name);
    item.set_bytes(fs.used_bytes());
    item.set_inodes(fs.inodes_used());
    if (kind == Item::MEMORY_VOLUME) return;
    item.set_device(kind == Item::LAYER ? devices.layers : devices.node);
    rest.set_used_bytes(std::max<std::int64_t>(rest.used_bytes() - item.bytes(), 0));
    rest.set_inodes_used(std::max<std::int64_t>(rest.inodes_used() - item.inodes(), 0));
  };
  for (const Summary::Container& container : stats.containers()) {
    if (container.memory().has_rss_bytes() && !can_swap(container))
      (*usage.mutable_anonymous_bytes())[container.name()] = container.memory().rss_bytes();
    add(Item::LAYER, container.name(), container.rootfs());
    add(Item::LOGS, container.name(), container.logs());
  }
  for (const Summary::Fs& volume : stats.volume()) {
    if (const auto kind = volume_kind(pod, volume.name())) add(*kind, volume.name(), volume);
  }
  add(Item::POD_FILES, "", Summary::Fs(rest));
}

}  // namespace

Status add_stats_summary(std::string_view text, v1::Snapshot& snapshot) {
  Summary summary;
  HEADROOM_TRY(decode_document(text, summary));
  if (!summary.has_node()) return failure("it is not the reply of the kubelet's /stats/summary");
  HEADROOM_TRY(check_amounts(summary));
  if (snapshot.node_name().empty()) snapshot.set_node_name(summary.node().node_name());
  const SummaryDevices devices = add_filesystems(summary.node(), snapshot);
  add_gauges(summary.node(), snapshot);
  if (!snapshot.has_pods()) {  // what a pod holds in all needs no spec
    for (const Summary::Pod& stats : summary.pods()) {
      v1::Pod named;
      named.mutable_metadata()->set_uid(stats.pod_ref().namespace_() + "/" + stats.pod_ref().name());
      add_pod_usage(stats, named, devices, *snapshot.mutable_usage()->add_pods());
    }
    return {};
  }

  std::map<std::string, const Summary::Pod*> by_name;
  std::map<std::string, const Summary::Pod*> by_uid;
  for (const Summary::Pod& stats : summary.pods()) {
    by_name[stats.pod_ref().namespace_() + "/" + stats.pod_ref().name()] = by_uid[stats.pod_ref().uid()] = &stats;
  }
  v1::DiskUsage& usage = *snapshot.mutable_usage();
  for (const v1::Pod& pod : snapshot.pods().items()) {
    const Summary::Pod* stats = uid_on_node(pod).empty() ? nullptr : by_uid[uid_on_node(pod)];
    if (stats == nullptr) stats = by_name[qualified_name(pod.metadata())];
    if (stats != nullptr) add_pod_usage(*stats, pod, devices, *usage.add_pods());
  }
  return {};
}

void record_stats_summary(const Result<std::string>& text, v1::Snapshot& snapshot) {
  v1::Snapshot measured = snapshot;
  Status added = text ? add_stats_summary(*text, measured) : text.error();
  if (added) added = check_snapshot(measured);
  if (added) snapshot = std::move(measured);
  for (const Source source : {Source::kFilesystems, Source::kGauges, Source::kUsage})
    record_source(snapshot, source, added);
}

}  // namespace headroom

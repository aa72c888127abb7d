#include "cri/reader.h"

#include <algorithm>
#include <functional>
#include <set>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "cri.pb.h"
#include "cri/inspect.h"

namespace headroom {
namespace {

constexpr Seconds kRelistAfter = 1min;

// Takes an entry over from the last listing, so that what was learnt about it stays.
template <class Entry>
Entry& carry_over(std::map<std::string, Entry>& from, std::map<std::string, Entry>& to, const std::string& id) {
  to.insert(from.extract(id));
  return to[id];
}

}  // namespace

Status RuntimeReader::refresh(const std::string& socket, bool relist) {
  client_.use_socket(root_.resolve(socket));
  if (std::exchange(state_.current, false) && !relist && !inspected_any_) {
    HEADROOM_TRY(read_image_disk());
    state_.current = true;
    return {};
  }
  ++state_.listings;
  runtime::v1::VersionResponse version;
  HEADROOM_TRY(client_.call(kRuntimeService + "Version", runtime::v1::Empty(), version));
  state_.runtime.set_name(version.runtime_name());
  state_.runtime.set_version(version.runtime_version());
  HEADROOM_TRY(list_pods());
  HEADROOM_TRY(read_image_disk());
  HEADROOM_TRY(list_images());
  inspected_any_ = inspect_new();
  mark_used_images();
  state_.current = true;
  return {};
}

Status RuntimeReader::list_pods() {
  runtime::v1::ListContainersResponse container_list;
  runtime::v1::ListPodSandboxResponse sandbox_list;
  // In this order, every container's sandbox is listed.
  HEADROOM_TRY(client_.call(kRuntimeService + "ListContainers", runtime::v1::Empty(), container_list));
  HEADROOM_TRY(client_.call(kRuntimeService + "ListPodSandbox", runtime::v1::Empty(), sandbox_list));

  std::map<std::string, RuntimeSandbox> sandboxes;
  for (const runtime::v1::PodSandbox& item : sandbox_list.items()) {
    RuntimeSandbox& sandbox = carry_over(state_.sandboxes, sandboxes, item.id());
    sandbox.pod_uid = item.metadata().uid();
    sandbox.pod_name = item.metadata().name();
    sandbox.pod_namespace = item.metadata().namespace_();
    sandbox.ready = item.state() == runtime::v1::PodSandbox::READY;
  }
  std::map<std::string, RuntimeContainer> containers;
  for (const runtime::v1::Container& item : container_list.containers()) {
    const auto sandbox = sandboxes.find(item.pod_sandbox_id());
    if (sandbox == sandboxes.end()) continue;
    RuntimeContainer& container = carry_over(state_.containers, containers, item.id());
    container.pod_uid = sandbox->second.pod_uid;
    container.name = item.metadata().name();
    container.image = item.image_id().empty() ? item.image_ref() : item.image_id();
    container.running = item.state() == runtime::v1::Container::RUNNING;
    container.exited = item.state() == runtime::v1::Container::EXITED;
  }
  state_.sandboxes = std::move(sandboxes);
  state_.containers = std::move(containers);
  return {};
}

Status RuntimeReader::read_image_disk() {
  runtime::v1::ImageFsInfoResponse info;
  HEADROOM_TRY(client_.call(kImageService + "ImageFsInfo", runtime::v1::Empty(), info));
  if (!info.image_filesystems().empty()) {
    const runtime::v1::FilesystemUsage& images = info.image_filesystems(0);
    const auto& layers = info.container_filesystems().empty() ? images : info.container_filesystems(0);
    state_.image_path = images.fs_id().mountpoint();
    state_.container_path = layers.fs_id().mountpoint();
    if (state_.runtime.name() == "containerd") {
      state_.runtime.set_snapshot_bytes(static_cast<std::int64_t>(images.used_bytes().value()));
      state_.runtime.set_snapshot_inodes(static_cast<std::int64_t>(images.inodes_used().value()));
    }
  }
  return {};
}

Status RuntimeReader::list_images() {
  if (!images_listed_at_ || uptime() - *images_listed_at_ >= kRelistAfter) {
    runtime::v1::ListImagesResponse list;
    HEADROOM_TRY(client_.call(kImageService + "ListImages", runtime::v1::Empty(), list));
    std::map<std::string, KnownImage> images;
    for (const auto& item : list.images()) {
      KnownImage& known = carry_over(images_, images, item.id());
      // The images that were there before us may be as old as the boot.
      if (known.image.first_seen() == 0)
        known.image.set_first_seen(unix_seconds(wall_time() - (images_listed_at_ ? 0s : uptime().time_since_epoch())));
      known.image.set_size_bytes(static_cast<std::int64_t>(item.size()));
      known.image.set_pinned(item.pinned());
      known.digests.assign(item.repo_digests().begin(), item.repo_digests().end());
    }
    images_ = std::move(images);
    images_listed_at_ = uptime();
  }
  return {};
}

void RuntimeReader::mark_used_images() {
  std::set<std::string_view> used;
  for (const auto& [id, container] : state_.containers) {
    used.insert(container.image);
    used.insert(container.mounted_images.begin(), container.mounted_images.end());
  }
  state_.runtime.clear_images();
  for (const auto& [id, known] : images_) {
    v1::Runtime::Image& image = *state_.runtime.add_images() = known.image;
    image.set_in_use(used.contains(id) || std::ranges::any_of(known.digests, [&](const std::string& digest) {
                       return used.contains(digest);
                     }));
  }
}

// What fails or does not fit in the time is asked again next time, after those that have waited longer: one container
// whose status hangs must not starve the rest.
bool RuntimeReader::inspect_new() {
  std::optional<std::vector<Mount>> mounts;
  const auto ask_container = [&](const std::string& id, RuntimeContainer& container) {
    if (container.running && !container.inspected) {
      if (!mounts) mounts = parse_mountinfo(read_file(root_.plain("/proc/1/mountinfo")).value_or(""));
      if (!inspect_container(client_, root_, *mounts, id, container)) return;
    }
    if (container.layer_path.empty()) container.layer = ask_layer_size(client_, id);
  };
  std::vector<std::pair<std::optional<Uptime>*, std::function<void()>>> questions;
  for (auto& entry : state_.containers) {
    RuntimeContainer& container = entry.second;
    const bool stale = !container.asked_at ||
                       (container.running && (!container.layer || uptime() - *container.asked_at >= kRelistAfter));
    if ((container.running && !container.inspected) ||
        ((container.running || container.exited) && container.layer_path.empty() && stale)) {
      questions.emplace_back(&container.asked_at, [&] { ask_container(entry.first, entry.second); });
    }
  }
  for (auto& entry : state_.sandboxes) {
    if (!entry.second.ready || entry.second.inspected) continue;
    questions.emplace_back(&entry.second.asked_at,
                           [&] { static_cast<void>(inspect_sandbox(client_, entry.first, entry.second)); });
  }
  std::ranges::stable_sort(questions, {}, [](const auto& each) { return *each.first; });
  const Uptime deadline = uptime() + patience_;
  for (const auto& [asked_at, ask] : questions) {
    if (uptime() > deadline) break;
    *asked_at = uptime();
    ask();
  }
  return !questions.empty();
}

}  // namespace headroom

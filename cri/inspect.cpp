#include "cri/inspect.h"

#include "base/document/json.h"
#include "base/process.h"
#include "base/text.h"
#include "cri.pb.h"
#include "headroom/internal/v1/files.pb.h"
#include "model/resources.h"

namespace headroom {
namespace {

using internal::v1::VerboseInfo;

// The reply holds environments and arguments. Only VerboseInfo's few fields leave this function.
template <class Reply>
Result<VerboseInfo> verbose_status(UnaryClient& client, const char* method, const std::string& id, Reply& reply) {
  runtime::v1::StatusRequest request;
  request.set_id(id);
  request.set_verbose(true);
  HEADROOM_TRY(client.call(kRuntimeService + method, request, reply));
  // The CRI promises no shape for the verbose info, so info that is not understood says nothing.
  VerboseInfo info;
  const auto json = Json::parse(lookup(reply.info(), "info"));
  if (!json || !json->decode(info)) return VerboseInfo();
  return info;
}

// CRI-O keeps these as JSON in an annotation, which 1.35 renamed.
VerboseInfo::Resources annotated_resources(const VerboseInfo& info, const char* old_key, const char* new_key) {
  const StringMap& annotations = info.runtime_spec().annotations();
  const auto json = Json::parse(lookup(annotations, has_key(annotations, new_key) ? new_key : old_key));
  VerboseInfo::Resources resources;
  return json && json->decode(resources) ? resources : VerboseInfo::Resources();
}

std::string find_layer(const HostRoot& root, const std::vector<Mount>& host_mounts, const std::string& id,
                       const VerboseInfo& info) {
  constexpr std::string_view kMerged = "/merged";
  if (const std::string& path = info.runtime_spec().root().path(); path.ends_with(kMerged)) {
    return path.substr(0, path.size() - kMerged.size()) + "/diff";
  }
  const std::string rootfs = "/" + id + "/rootfs";
  for (const Mount& mount : host_mounts) {
    if (mount.point.ends_with(rootfs)) return mount.upper_directory;
  }
  // A runtime with a mount namespace of its own. The first mount at the root is the runtime's, not the pod's.
  for (const Mount& mount : parse_mountinfo(Process(root.plain("/proc"), info.pid()).read("mountinfo"))) {
    if (mount.point == "/") return mount.upper_directory;
  }
  return "";
}

}  // namespace

Status inspect_sandbox(UnaryClient& client, const std::string& id, RuntimeSandbox& sandbox) {
  runtime::v1::PodSandboxStatusResponse reply;
  const auto info = verbose_status(client, "PodSandboxStatus", id, reply);
  if (!info) return info.error();
  VerboseInfo::Linux linux_config = info->config().linux_config();
  if (!info->has_config()) {
    *linux_config.mutable_resources() =
        annotated_resources(*info, "io.kubernetes.cri-o.PodLinuxResources", "pod-linux-resources.crio.io");
    *linux_config.mutable_overhead() =
        annotated_resources(*info, "io.kubernetes.cri-o.PodLinuxOverhead", "pod-linux-overhead.crio.io");
  }
  sandbox.inspected = true;
  sandbox.cpu_shares = linux_config.resources().cpu_shares();
  sandbox.overhead_cpu_shares = linux_config.overhead().cpu_shares();
  sandbox.overhead_memory_bytes = linux_config.overhead().memory_limit_in_bytes();
  return {};
}

Status inspect_container(UnaryClient& client, const HostRoot& root, const std::vector<Mount>& host_mounts,
                         const std::string& id, RuntimeContainer& container) {
  runtime::v1::ContainerStatusResponse reply;
  const auto info = verbose_status(client, "ContainerStatus", id, reply);
  if (!info) return info.error();
  container.inspected = true;
  container.cpu_shares = info->config().linux_config().resources().cpu_shares();
  // CRI-O has no config.
  container.memory_limit_bytes = std::max(info->config().linux_config().resources().memory_limit_in_bytes(),
                                          reply.status().resources().linux_resources().memory_limit_in_bytes());
  for (const auto& mount : reply.status().mounts()) {
    if (mount.has_image()) container.mounted_images.push_back(mount.image().image());
  }
  container.layer_path = find_layer(root, host_mounts, id, *info);
  if (!container.layer_path.starts_with('/')) container.layer_path.clear();
  return {};
}

std::optional<RuntimeContainer::Layer> ask_layer_size(UnaryClient& client, const std::string& id) {
  runtime::v1::ListContainerStatsRequest request;
  request.mutable_filter()->set_id(id);
  runtime::v1::ListContainerStatsResponse reply;
  if (!client.call(kRuntimeService + "ListContainerStats", request, reply) || reply.stats().empty())
    return std::nullopt;
  const runtime::v1::FilesystemUsage& layer = reply.stats(0).writable_layer();
  if (!layer.has_used_bytes()) return std::nullopt;
  return RuntimeContainer::Layer{static_cast<std::int64_t>(layer.used_bytes().value()),
                                 static_cast<std::int64_t>(layer.inodes_used().value())};
}

}  // namespace headroom

#include "collect/df_roles.h"

#include "base/file.h"
#include "collect/sources.h"
#include "kubelet/config.h"
#include "model/kubelet_policy.h"
#include "storage/df.h"

namespace headroom {
namespace {

// df does not say which runtime there is, so a mount or the endpoint must give CRI-O away.
std::string image_directory(const std::vector<DfRow>& rows, const v1::Snapshot& snapshot) {
  const std::string& endpoint = snapshot.kubelet().config().container_runtime_endpoint();
  const auto mounted = [&](std::string_view directory) {
    return std::ranges::any_of(rows, [&](const DfRow& row) { return path_within(row.filesystem.path(), directory); });
  };
  const auto on_crio = [](const v1::Pod& pod) {
    const auto& statuses = pod.status().container_statuses();
    return !statuses.empty() && statuses[0].container_id().starts_with("cri-o:");
  };
  // RKE2 has the same socket.
  if (contains(endpoint, "/k3s/"))
    return fmt::format("/var/lib/rancher/{}/agent/containerd", mounted("/var/lib/rancher/rke2") ? "rke2" : "k3s");
  if (contains(endpoint, "/k0s/")) return "/var/lib/k0s/containerd";
  if (contains(endpoint, "/microk8s/")) return "/var/snap/microk8s/common/var/lib/containerd";
  if (contains(endpoint, "docker")) return "/var/lib/docker";
  const bool crio = contains(endpoint, "crio") || std::ranges::any_of(snapshot.pods().items(), on_crio) ||
                    mounted("/var/lib/containers");
  return crio && !mounted("/var/lib/containerd") && !contains(endpoint, "containerd")
             ? "/var/lib/containers/storage"
             : "/var/lib/containerd/io.containerd.snapshotter.v1.overlayfs";
}

// df leaves out bind mounts, so the row that seems to hold the kubelet's directory may not. The Node's capacity tells.
const DfRow* row_of_node(const std::vector<DfRow>& rows, const DfRow* by_path, const v1::Node& node) {
  const auto capacity = Quantity::parse(lookup(node.status().capacity(), kEphemeralStorage));
  const auto matches = [&](const DfRow& row) {
    if (!capacity) return row.filesystem.path() == "/mnt/stateful_partition";  // Container-Optimized OS
    return row.least_capacity <= capacity->value() && capacity->value() <= row.filesystem.capacity_bytes();
  };
  if (by_path != nullptr && (matches(*by_path) || by_path->filesystem.path() != "/")) return by_path;
  const auto other = std::ranges::find_if(rows, matches);
  return other != rows.end() ? &*other : by_path;
}

// Whether rounding hides on which side of a threshold the row lies.
bool is_too_coarse(const DfRow& row, const KubeletPolicy& policy, Signal signal) {
  return std::ranges::any_of(
      std::array{policy.rule(signal).hard, policy.rule(signal).soft}, [&](const auto& threshold) {
        return threshold && row.least_available < threshold->of(row.filesystem.capacity_bytes()) &&
               row.filesystem.available_bytes() >= threshold->of(row.least_capacity);
      });
}

}  // namespace

Status add_df(std::string_view text, v1::Snapshot& snapshot) {
  using Role = v1::Filesystem;
  const auto rows = parse_df(text);
  if (!rows) return rows.error();
  const bool configured = snapshot.has_kubelet();
  const std::string root = configured ? snapshot.kubelet().root_dir() : kDefaultKubeletRoot;
  const std::string images = image_directory(*rows, snapshot);
  const DfRow* seeming = df_row_of(*rows, root);
  const DfRow* nodefs = row_of_node(*rows, seeming, snapshot.node());
  if (nodefs == nullptr) return failure("no filesystem in it holds {}: give the node's whole `df -k`", root);

  const KubeletPolicy policy = KubeletPolicy::parse(snapshot.kubelet().config()).value_or({});
  Status status;
  for (const auto& [role, path] :
       {std::pair(Role::NODEFS, root),
        {Role::IMAGEFS, images},
        {Role::CONTAINERFS, images},
        {Role::PODS, root + "/pods"},
        {Role::LOGS, configured ? snapshot.kubelet().config().pod_logs_dir() : "/var/log/pods"}}) {
    const DfRow* row = df_row_of(*rows, path);
    // Where one bind mount is left out, the others may be too.
    if (row == seeming && seeming != nodefs) row = path_within(path, root) ? nodefs : nullptr;
    // df shows each device once, and in a pod that may be at one of the pod's own mounts: /var/log can be hidden so.
    if (row == nullptr || (role == Role::LOGS && row->seen_from_pod && row->filesystem.path() == "/")) continue;
    if (role <= Role::IMAGEFS &&
        is_too_coarse(*row, policy, role == Role::NODEFS ? Signal::kNodefsBytes : Signal::kImagefsBytes)) {
      status =
          failure("df -h is too coarse to tell whether {} has met its threshold: use `df -k`", row->filesystem.path());
    }
    v1::Filesystem& filesystem = *snapshot.add_filesystems() = row->filesystem;
    filesystem.set_role(role);
    filesystem.set_path(path);
  }
  if (!status) snapshot.clear_filesystems();
  v1::Source& source = record_source(snapshot, Source::kFilesystems, status);
  if (status && nodefs->rounded())
    source.set_detail("Disk figures are rounded, by up to 10%, since they come from `df -h`; `df -k` is exact.");
  return {};
}

}  // namespace headroom

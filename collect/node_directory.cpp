#include "collect/node_directory.h"

#include <set>

#include "base/file.h"
#include "cgroup/reader.h"
#include "collect/capture.h"
#include "collect/sources.h"
#include "collect/stats_summary.h"
#include "kube/objects.h"
#include "kubelet/checkpoint.h"
#include "kubelet/reader.h"
#include "model/names.h"
#include "model/pod.h"
#include "model/version.h"
#include "storage/df.h"
#include "topology/reader.h"

namespace headroom {
namespace {

// Each reading gives an `absent` error when its file was left out.
class NodeDirectory {
 public:
  explicit NodeDirectory(std::string path) : path_(std::move(path)) {}

  Result<v1::Snapshot> load() {
    using Reading = Status (NodeDirectory::*)();
    snapshot_.set_format_version(kSnapshotFormat);
    snapshot_.set_origin(v1::Snapshot::NODE_DIRECTORY);
    bool found_any = false;
    for (const auto& [name, reading] :
         std::initializer_list<std::pair<const char*, Reading>>{{source::kTopology, &NodeDirectory::read_topology},
                                                                {source::kNode, &NodeDirectory::read_node},
                                                                {source::kPodList, &NodeDirectory::read_pods},
                                                                {source::kKubelet, &NodeDirectory::read_kubelet},
                                                                {source::kCheckpoint, &NodeDirectory::read_checkpoint},
                                                                {source::kCgroups, &NodeDirectory::read_cgroup_copy},
                                                                {source::kFilesystems, &NodeDirectory::read_df},
                                                                {source::kUsage, &NodeDirectory::read_stats}}) {
      const Status status = (this->*reading)();
      if (!status && !status.error().absent) return status.error();
      found_any = found_any || status;
      record_source(snapshot_, name, status);
    }
    if (!found_any) return failure("it has none of a node's files, such as topology.xml, kubelet.yaml or pods.yaml");
    if (!snapshot_.filesystems().empty()) record_source(snapshot_, source::kFilesystems, {});
    HEADROOM_TRY(check_snapshot(snapshot_));
    return std::move(snapshot_);
  }

 private:
  Result<ConfigFile> file(const std::string& name, std::size_t most = kMaxFileBytes) const {
    auto text = read_user_file(path_ + "/" + name, most);
    if (!text) return text.error().absent ? absence("no " + name) : text.error();
    return ConfigFile{name, *std::move(text)};
  }

  Result<ConfigFile> document(const std::string& stem, std::size_t most = kMaxFileBytes) const {
    std::vector<std::string> names;
    for (const char* extension : {".yaml", ".yml", ".json"}) {
      if (path_exists(path_ + "/" + stem + extension)) names.push_back(stem + extension);
    }
    if (names.size() > 1) return failure("it has both {}; keep one", join(names, " and "));
    return file(names.empty() ? stem + ".yaml" : names[0], most);
  }

  Status read_topology() {
    const auto xml = file("topology.xml");
    if (!xml) return xml.error();
    return store_in(topology_from_xml(xml->text), [this] { return snapshot_.mutable_topology(); }).within(xml->name);
  }

  Status read_node() {
    const auto found = document("node");
    if (!found) return found.error();
    const Status status = for_each_object(found->text, [this](const std::string& kind, const Json& object) -> Status {
      if (!kind.empty() && kind != "Node") return failure("it holds a {}, not a Node", in_quotes(kind));
      if (snapshot_.has_node()) return failure("it holds more than one Node");
      return store_in(decode_node(object), [this] { return snapshot_.mutable_node(); });
    });
    HEADROOM_TRY(status.within(found->name));
    if (!snapshot_.node().has_status() && !snapshot_.node().has_spec())
      return failure("{}: it holds no Node", found->name);
    snapshot_.set_node_name(snapshot_.node().metadata().name());
    return {};
  }

  Status add_pod(const std::string& kind, const Json& object, std::set<std::string>& nodes) {
    if (!kind.empty() && kind != "Pod") return failure("it holds a {}, where only Pods belong", in_quotes(kind));
    auto pod = decode_pod(object);
    if (!pod) return pod.error();
    if (pod->spec().containers().empty()) return failure("pod {} has no containers", in_quotes(pod->metadata().name()));
    const std::string& node = pod->spec().node_name();
    if (!node.empty()) nodes.insert(node);
    // In a list of the whole cluster, neither another node's pods nor those that wait for the scheduler count.
    const bool waiting = node.empty() && find_condition(pod->status().conditions(), "PodScheduled") != nullptr;
    if (waiting || (!node.empty() && !snapshot_.node_name().empty() && node != snapshot_.node_name())) return {};
    if (uid_on_node(*pod).empty()) pod->mutable_metadata()->set_uid(qualified_name(pod->metadata()));
    // Lists that were joined repeat pods, and a static pod may be there both as itself and as its mirror.
    const bool identified = !pod->metadata().name().empty() && !is_finished(*pod);
    if (identified && !seen_.emplace(qualified_name(pod->metadata()), uid_on_node(*pod)).second) return {};
    snapshot_.mutable_pods()->mutable_items()->Add(*std::move(pod));
    return {};
  }

  Status read_pods() {
    const auto found = document("pods", kMaxListBytes);
    if (!found) return found.error();
    snapshot_.mutable_pods();
    std::set<std::string> nodes;
    HEADROOM_TRY(for_each_object(found->text, [&](const std::string& kind, const Json& object) {
                   return add_pod(kind, object, nodes);
                 }).within(found->name));
    if (nodes.size() == 1 && !snapshot_.node_name().empty() && !nodes.contains(snapshot_.node_name())) {
      return failure("{}: its pods are on {}, but the Node is {}", found->name, in_quotes(*nodes.begin()),
                     in_quotes(snapshot_.node_name()));
    }
    if (!snapshot_.node_name().empty() || nodes.empty()) return {};
    if (nodes.size() > 1)
      return failure("{}: it has the pods of {} nodes; add node.yaml to choose one", found->name, nodes.size());
    snapshot_.set_node_name(*nodes.begin());
    return {};
  }

  Status read_kubelet() {
    const auto main = document("kubelet");
    const auto drop_ins = read_drop_ins(HostRoot(path_), "/kubelet.conf.d", "kubelet.conf.d");
    const auto line = file("kubelet.cmdline");
    if (!main && !main.error().absent) return main.error();
    if (!drop_ins && !drop_ins.error().absent) return drop_ins.error();
    if (!line && !line.error().absent) return line.error();
    ConfigLayers layers{main ? std::optional(*main) : std::nullopt, drop_ins.value_or({})};
    if (!main && layers.drop_ins.empty() && !line) return main.error();
    if (line)
      HEADROOM_TRY(store_in(split_command_line(line->text), [&] { return &layers.arguments; }).within(line->name));
    const int minor = kubernetes_minor(snapshot_.node().status().node_info().kubelet_version());
    HEADROOM_TRY(store_in(effective_config(layers, minor), [this] { return snapshot_.mutable_kubelet(); }));
    snapshot_.mutable_kubelet()->set_workload_partitioning(path_exists(path_ + "/openshift-workload-pinning"));
    return {};
  }

  Status read_checkpoint() {
    const auto found = file("cpu_manager_state");
    if (!found) return found.error();
    *snapshot_.mutable_checkpoint() = parse_checkpoint(found->text);
    return {};
  }

  Status read_cgroup_copy() {
    if (!path_exists(path_ + "/cgroup")) return absence("no cgroup/");
    CgroupQuery query{.mount_path = path_ + "/cgroup", .configured_root = snapshot_.kubelet().config().cgroup_root()};
    query.overhead_pods = pods_with_overhead(snapshot_.pods());
    auto reading = read_cgroups(query);
    if (!reading) return reading.error();
    *snapshot_.mutable_cgroups() = std::move(reading->cgroups);
    return {};
  }

  // df does not say which runtime there is, so a mount or the endpoint must give CRI-O away.
  std::string image_directory(const std::vector<v1::Filesystem>& rows) const {
    const std::string& endpoint = snapshot_.kubelet().config().container_runtime_endpoint();
    const auto& pods = snapshot_.pods().items();
    const bool crio =
        contains(endpoint, "crio") ||
        std::ranges::any_of(pods,
                            [](const v1::Pod& pod) {
                              const auto& statuses = pod.status().container_statuses();
                              return !statuses.empty() && statuses[0].container_id().starts_with("cri-o:");
                            }) ||
        std::ranges::any_of(rows, [](const auto& row) { return path_within(row.path(), "/var/lib/containers"); });
    const bool containerd =
        std::ranges::any_of(rows, [](const auto& row) { return path_within(row.path(), "/var/lib/containerd"); });
    if (contains(endpoint, "/k3s/")) {  // RKE2 has the same socket
      const bool rke2 =
          std::ranges::any_of(rows, [](const auto& row) { return path_within(row.path(), "/var/lib/rancher/rke2"); });
      return fmt::format("/var/lib/rancher/{}/agent/containerd", rke2 ? "rke2" : "k3s");
    }
    if (contains(endpoint, "/k0s/")) return "/var/lib/k0s/containerd";
    if (contains(endpoint, "/microk8s/")) return "/var/snap/microk8s/common/var/lib/containerd";
    if (contains(endpoint, "docker")) return "/var/lib/docker";
    return crio && !containerd && !contains(endpoint, "containerd")
               ? "/var/lib/containers/storage"
               : "/var/lib/containerd/io.containerd.snapshotter.v1.overlayfs";
  }

  Status read_df() {
    const auto found = file("df.txt");
    if (!found) return found.error();
    const auto rows = parse_df(found->text);
    if (!rows) return rows.error().within(found->name);
    const bool configured = snapshot_.has_kubelet();
    const std::string root = configured ? snapshot_.kubelet().root_dir() : kDefaultKubeletRoot;
    const std::string images = image_directory(*rows);
    for (const auto& [role, path] :
         {std::pair(v1::Filesystem::NODEFS, root),
          {v1::Filesystem::IMAGEFS, images},
          {v1::Filesystem::CONTAINERFS, images},
          {v1::Filesystem::PODS, root + "/pods"},
          {v1::Filesystem::LOGS, configured ? snapshot_.kubelet().config().pod_logs_dir() : "/var/log/pods"}}) {
      const v1::Filesystem* row = df_row_of(*rows, path);
      if (row == nullptr && role == v1::Filesystem::NODEFS)
        return failure("df.txt: no filesystem in it holds {}", path);
      if (row == nullptr) continue;
      v1::Filesystem& filesystem = *snapshot_.add_filesystems() = *row;
      filesystem.set_role(role);
      filesystem.set_path(path);
    }
    return {};
  }

  Status read_stats() {
    const auto found = document("stats-summary", kMaxListBytes);
    if (!found) return found.error().absent ? absence("no stats-summary.json") : found.error();
    return add_stats_summary(found->text, snapshot_).within(found->name);
  }

  std::string path_;
  v1::Snapshot snapshot_;
  std::set<std::pair<std::string, std::string>> seen_;  // pods, by name and UID
};

}  // namespace

Result<v1::Snapshot> load_snapshot(const std::string& path) {
  const auto text = is_directory(path) ? std::string() : read_user_file(path, kMaxListBytes);
  if (!text) return text.error();
  auto snapshot = is_directory(path) ? NodeDirectory(path).load() : decode_capture(*text);
  if (!snapshot) return snapshot.error().within(printable(path));
  return snapshot;
}

}  // namespace headroom

#include "collect/node_directory.h"

#include "base/file.h"
#include "cgroup/reader.h"
#include "collect/capture.h"
#include "collect/df_roles.h"
#include "collect/pod_list.h"
#include "collect/sources.h"
#include "collect/stats_summary.h"
#include "kube/described_node.h"
#include "kube/objects.h"
#include "kubelet/checkpoint.h"
#include "kubelet/openshift.h"
#include "kubelet/performance_profile.h"
#include "kubelet/pod_resources.h"
#include "kubelet/reader.h"
#include "model/names.h"
#include "model/pod.h"
#include "model/version.h"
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
    for (const auto& [name, reading] : std::initializer_list<std::pair<Source, Reading>>{
             {Source::kTopology, &NodeDirectory::read_topology},
             {Source::kNode, &NodeDirectory::read_node},
             {Source::kPodList, &NodeDirectory::read_pods},
             {Source::kKubelet, &NodeDirectory::read_kubelet},
             {Source::kCheckpoint, &NodeDirectory::read_cpu_checkpoint},
             {Source::kMemoryCheckpoint, &NodeDirectory::read_memory_checkpoint},
             {Source::kDeviceCheckpoint, &NodeDirectory::read_device_checkpoint},
             {Source::kPodResources, &NodeDirectory::read_allocatable},
             {Source::kCgroups, &NodeDirectory::read_cgroup_copy},
             {Source::kFilesystems, &NodeDirectory::read_df},
             {Source::kUsage, &NodeDirectory::read_stats}}) {
      const Status status = (this->*reading)();
      if (!status && !status.error().absent) return status.error();
      found_any = found_any || status;
      if (source_record(snapshot_.sources(), name).name().empty()) record_source(snapshot_, name, status);
    }
    if (!found_any) return failure("it has none of a node's files, such as topology.xml, kubelet.yaml or pods.yaml");
    if (snapshot_.has_pods()) record_source(snapshot_, Source::kPodList, check_pod_list(snapshot_));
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
    const auto found = path_exists(path_ + "/node.txt") ? file("node.txt") : document("node");
    if (!found) return found.error();
    HEADROOM_TRY(
        (is_node_description(found->text) ? add_description(found->text) : add_node(found->text)).within(found->name));
    snapshot_.mutable_node()->mutable_metadata()->clear_annotations();
    snapshot_.set_node_name(snapshot_.node().metadata().name());
    return {};
  }

  Status add_description(const std::string& text) {
    auto described = node_from_description(text);
    if (!described) return described.error();
    *snapshot_.mutable_node() = std::move(described->node);
    *snapshot_.mutable_described_requests() = std::move(described->requests);
    return {};
  }

  Status add_node(const std::string& text) {
    const Status status = for_each_object(text, [this](const std::string& kind, const Json& object) -> Status {
      if (!kind.empty() && kind != "Node") return failure("it holds a {}, not a Node", in_quotes(kind));
      if (snapshot_.has_node()) return failure("it holds more than one Node");
      return store_in(decode_node(object), [this] { return snapshot_.mutable_node(); });
    });
    if (!status) return Error{status.error().message};
    return snapshot_.node().has_status() || snapshot_.node().has_spec() ? Status() : failure("it holds no Node");
  }

  Status read_pods() {
    const auto found = document("pods", kMaxListBytes);
    if (!found) return found.error();
    const Status added = add_pod_list(found->text, snapshot_);
    return added ? added : Error{added.error().message}.within(found->name);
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
    const Json profile = main ? *find_config_document(main->text) : Json();
    if (profile["kind"].view() == "KubeletConfig" || profile["kind"].view() == "PerformanceProfile")
      add_openshift_base(profile, snapshot_, *snapshot_.mutable_kubelet());
    if (profile["kind"].text() != "PerformanceProfile") return {};
    if (snapshot_.has_topology())
      HEADROOM_TRY(apply_profile(profile, *snapshot_.mutable_topology()).within(main->name));
    const std::vector<std::string> unknown = unknown_profile_fields(profile);
    if (unknown.empty()) return {};
    record_source(snapshot_, Source::kKubelet, {});
    snapshot_.mutable_sources()->rbegin()->set_detail(
        fmt::format("The PerformanceProfile's {} is not known to this release.", join_some(unknown, 5)));
    return {};
  }

  Status read_cpu_checkpoint() {
    const auto found = file("cpu_manager_state");
    if (!found) return found.error();
    *snapshot_.mutable_checkpoint() = parse_cpu_checkpoint(found->text);
    return {};
  }

  Status read_memory_checkpoint() {
    const auto found = file("memory_manager_state");
    if (!found) return found.error();
    *snapshot_.mutable_memory_checkpoint() = parse_memory_checkpoint(found->text);
    return {};
  }

  Status read_device_checkpoint() {
    const auto found = file("kubelet_internal_checkpoint");
    if (!found) return found.error();
    return store_in(parse_device_checkpoint(found->text), [this] { return snapshot_.mutable_device_checkpoint(); })
        .within(found->name);
  }

  Status read_allocatable() {
    const auto found = file("pod-resources-allocatable.json");
    if (!found) return found.error();
    return store_in(parse_allocatable_resources(found->text), [this] { return snapshot_.mutable_pod_resources(); })
        .within(found->name);
  }

  Status read_cgroup_copy() {
    if (!path_exists(path_ + "/cgroup")) return absence("no cgroup/");
    const Readings so_far(snapshot_);
    auto reading = read_cgroups(cgroup_query_for(snapshot_, so_far.pods, path_ + "/cgroup"));
    if (!reading) return reading.error().within("cgroup/");
    *snapshot_.mutable_cgroups() = std::move(reading->cgroups);
    return {};
  }

  Status read_df() {
    const auto found = file("df.txt");
    return found ? add_df(found->text, snapshot_).within(found->name) : found.error();
  }

  Status read_stats() {
    const auto found = document("stats-summary", kMaxListBytes);
    if (!found) return found.error().absent ? absence("no stats-summary.json") : found.error();
    HEADROOM_TRY(add_stats_summary(found->text, snapshot_).within(found->name));
    if (!snapshot_.gauges().empty()) record_source(snapshot_, Source::kGauges, {});
    if (!snapshot_.filesystems().empty()) record_source(snapshot_, Source::kFilesystems, {});
    return {};
  }

  std::string path_;
  v1::Snapshot snapshot_;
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

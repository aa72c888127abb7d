#include "collect/collector.h"

#include <unistd.h>

#include <cstdlib>

#include "base/latest.h"
#include "cgroup/host.h"
#include "cgroup/intruders.h"
#include "cgroup/layout.h"
#include "cgroup/reader.h"
#include "collect/configz.h"
#include "collect/disks.h"
#include "collect/estimate.h"
#include "collect/sources.h"
#include "collect/volumes.h"
#include "cri/discovery.h"
#include "kube/client.h"
#include "kube/node_view.h"
#include "kube/objects.h"
#include "kubelet/checkpoint.h"
#include "kubelet/pod_resources.h"
#include "kubelet/reader.h"
#include "model/names.h"
#include "model/resources.h"
#include "model/snapshot.h"
#include "model/version.h"
#include "topology/reader.h"

namespace headroom {
namespace {

std::string choose_node_name(const CollectorOptions& options, const KubeletReader& kubelet) {
  if (!options.node_name.empty()) return printable(options.node_name);
  if (const char* name = std::getenv("NODE_NAME"); name != nullptr && *name != 0) return printable(name);
  std::array<char, 256> host{};
  ::gethostname(host.data(), host.size() - 1);
  return printable(lower(trim(kubelet.hostname_override().empty() ? host.data() : kubelet.hostname_override())));
}

}  // namespace

struct KubeletFiles {
  Result<std::string> cpus = Error();
  Result<std::string> memory = Error();
  Result<std::string> devices = Error();
  std::string socket;
};

class Collector::Readers {
 public:
  explicit Readers(CollectorOptions options)
      : options_(std::move(options)),
        root_(options_.host_root),
        cgroup_mount_(find_cgroup_mount(root_)),
        topology_(root_),
        kubelet_(root_, options_.kubelet_root, options_.kubelet_config),
        runtime_(root_, options_.once ? 20s : 2s),
        intruders_(root_),
        volumes_(root_),
        disks_(root_, options_.once, options_.on_usage_changed) {}

  v1::Snapshot collect_cpus() {
    v1::Snapshot snapshot;
    run_source(snapshot, Source::kTopology, [&] { return read_topology(snapshot); });
    run_source(snapshot, Source::kKubelet, [&] { return read_kubelet(snapshot); });
    run_source(snapshot, Source::kCheckpoint, [&] { return read_checkpoint(snapshot); });
    return snapshot;
  }

  Readings collect() {
    const bool first = !std::exchange(started_, true);
    kubelet_.follow_process();
    follow_node(choose_node_name(options_, kubelet_));
    Observed<PodList> watched = api() ? api()->pods() : Observed<PodList>{{}, "no API server is configured"};
    follow_changes(watched);
    watched_ = std::move(watched);
    Readings readings;
    v1::Snapshot& snapshot = readings.snapshot;
    snapshot.set_format_version(kSnapshotFormat);
    snapshot.set_origin(options_.once ? v1::Snapshot::DIRECT_READ : v1::Snapshot::AGENT);
    snapshot.set_node_name(node_name_);
    const auto run = [&](Source name, Status (Readers::*read)(v1::Snapshot&)) {
      if (options_.stop == nullptr || !*options_.stop)
        run_source(snapshot, name, [&] { return (this->*read)(snapshot); });
    };
    run(Source::kTopology, &Readers::read_topology);
    run(Source::kNode, &Readers::read_node);
    run(Source::kKubelet, &Readers::read_kubelet);
    run(Source::kConfigz, &Readers::read_configz);
    run(Source::kCri, &Readers::read_runtime);
    run_source(snapshot, Source::kPodList, [&] { return read_pods(readings); });
    run(Source::kCheckpoint, &Readers::read_checkpoint);
    run(Source::kMemoryCheckpoint, &Readers::read_memory_checkpoint);
    run(Source::kDeviceCheckpoint, &Readers::read_device_checkpoint);
    run(Source::kPodResources, &Readers::read_assignments);
    run_source(snapshot, Source::kCgroups, [&] { return read_cgroup_tree(snapshot, readings.pods); });
    run(Source::kGauges, &Readers::read_memory);
    if (!options_.once) intruders_.read(readings.pods, uptime(), snapshot);

    if (options_.stop != nullptr && *options_.stop) return readings;
    disks_.set_paths(filesystem_paths(snapshot));
    run_source(snapshot, Source::kFilesystems, [&] { return disks_.read_filesystems(snapshot); });
    *snapshot.mutable_time() = to_timestamp(wall_time());
    run_source(snapshot, Source::kVolumes, [&] {
      if (relist_) volumes_.follow(readings.pods, kubelet_.root_dir(), pods_cgroup_);
      return volumes_.read(snapshot);
    });
    run_source(snapshot, Source::kUsage, [&] {
      if (snapshot.has_pods() &&
          (std::exchange(followed_listing_, runtime_.state().listings) != runtime_.state().listings || relist_))
        disks_.follow(readings.pods, snapshot.pods().estimate(), runtime_.state(), pods_cgroup_);
      if (first) disks_.monitor().await_measured(options_.once ? 20s : 1.5s);
      return disks_.read_usage(snapshot);
    });
    return readings;
  }

  std::shared_ptr<const NodeView> api() const { return api_.get(); }
  DiskCollector& disks() { return disks_; }

 private:
  // A kubelet that starts after the agent can give the node another name.
  void follow_node(const std::string& name) {
    if (std::exchange(node_name_, name) == name || !options_.credentials) return;
    const auto connect = [this] { return std::make_unique<ApiClient>(options_.credentials); };
    api_.set(
        std::make_shared<const NodeView>(NodeView::Options{connect, name, options_.once, options_.on_pods_changed}));
    api()->await_lists(options_.once ? 20s : 3s);
  }

  // The runtime and PodResources are asked when the pods have changed, and otherwise every few samples.
  void follow_changes(const Observed<PodList>& watched) {
    constexpr int kMostSamplesBetween = 3;
    relist_ = !watched.problem.empty() || !watched_.problem.empty() || watched.value != watched_.value ||
              ++samples_since_relist_ > kMostSamplesBetween || uptime() - relisted_at_ >= 1min;
    if (!relist_) return;
    samples_since_relist_ = 0;
    relisted_at_ = uptime();
  }

  // What is missing from a node is a failure; what is missing from some other machine is not.
  Error missing(const Error& error) const { return {error.message, !has_kubelet_}; }

  Status read_topology(v1::Snapshot& snapshot) {
    return store_in(topology_.read(), [&] { return snapshot.mutable_topology(); });
  }

  Status read_node(v1::Snapshot& snapshot) {
    if (!api()) return absence("no API server is configured");
    Observed<v1::Node> node = api()->node();
    if (!node.problem.empty()) {
      // Only the version outlasts an outage.
      if (node.value.has_status())
        *snapshot.mutable_node()->mutable_status()->mutable_node_info() = node.value.status().node_info();
      return Error{node.problem};
    }
    k3s_arguments_ = lookup(node.value.metadata().annotations(), kK3sArgumentsAnnotation);
    node.value.mutable_metadata()->clear_annotations();
    *snapshot.mutable_node() = std::move(node.value);
    return {};
  }

  static int minor_of(const v1::Snapshot& snapshot) {
    return kubernetes_minor(snapshot.node().status().node_info().kubelet_version());
  }

  Status read_kubelet(v1::Snapshot& snapshot) {
    Status status =
        store_in(kubelet_.read(minor_of(snapshot), k3s_arguments_), [&] { return snapshot.mutable_kubelet(); });
    has_kubelet_ = status || !status.error().absent;
    if (has_kubelet_) snapshot.set_kubelet_process(kubelet_.process_state());
    return status;
  }

  Status read_configz(v1::Snapshot& snapshot) {
    const bool has_files = snapshot.has_kubelet();
    HEADROOM_TRY(configz_.read(options_, minor_of(snapshot), snapshot));
    if (has_files) return {};
    has_kubelet_ = true;
    snapshot.mutable_kubelet()->set_root_dir(printable(kubelet_.root_dir()));
    record_source(snapshot, Source::kKubelet, absence("its files were not found; /configz stands in"));
    return {};
  }

  Status read_runtime(v1::Snapshot& snapshot) {
    runtime_read_ = false;
    if (!has_kubelet_ && options_.cri_socket.empty()) return absence("no kubelet runs on this machine");
    const std::string socket =
        find_runtime_socket(root_, options_.cri_socket, snapshot.kubelet().config().container_runtime_endpoint());
    if (socket.empty()) return failure("no runtime's socket was found; criSocket names one");
    if (const Status status = runtime_.refresh(socket, relist_); !status) return Error{status.error().message};
    *snapshot.mutable_runtime() = runtime_.state().runtime;
    runtime_read_ = true;
    return {};
  }

  Status read_pods(Readings& readings) {
    if (watched_.problem.empty()) {
      readings.set_pods({});
      readings.pods = watched_.value;
      return {};
    }
    if (runtime_read_) {
      const auto manifests =
          read_static_pods(root_, readings.snapshot.kubelet().config().static_pod_path(), node_name_);
      readings.set_pods(estimate_pods(runtime_.state(), watched_.value, manifests));
    }
    return Error{watched_.problem, !api()};
  }

  // The three checkpoints are read together, so that they show the same moment.
  Status read_checkpoint(v1::Snapshot& snapshot) {
    const auto files = guard_.run<KubeletFiles>([root = root_, directory = kubelet_.root_dir()] {
      // Plugins look for the kubelet at the default path, so the Device Manager stays there.
      const auto devices = root.read(std::string(kDefaultKubeletRoot) + "/device-plugins/kubelet_internal_checkpoint");
      return KubeletFiles{root.read(directory + "/cpu_manager_state"), root.read(directory + "/memory_manager_state"),
                          devices ? devices : root.read(directory + "/device-plugins/kubelet_internal_checkpoint"),
                          root.resolve(directory + "/pod-resources/kubelet.sock")};
    });
    files_ = files ? *files : KubeletFiles{files.error(), files.error(), files.error()};
    if (!files_.cpus)
      return unless_optional(files_.cpus.error(), snapshot.kubelet().config().cpu_manager_policy() == "static");
    *snapshot.mutable_checkpoint() = parse_cpu_checkpoint(*files_.cpus);
    return {};
  }

  // Under a static policy the kubelet writes its file as it starts, and assignments rest on it.
  static Error unless_optional(const Error& error, bool needed) { return {error.message, error.absent && !needed}; }

  Status read_memory_checkpoint(v1::Snapshot& snapshot) {
    const Result<std::string> text = std::exchange(files_.memory, Error());
    if (!text) return unless_optional(text.error(), snapshot.kubelet().config().memory_manager_policy() == "Static");
    *snapshot.mutable_memory_checkpoint() = parse_memory_checkpoint(*text);
    return {};
  }

  Status read_device_checkpoint(v1::Snapshot& snapshot) {
    const Result<std::string> text = std::exchange(files_.devices, Error());
    return text ? store_in(parse_device_checkpoint(*text), [&] { return snapshot.mutable_device_checkpoint(); })
                : text.error();
  }

  Status read_assignments(v1::Snapshot& snapshot) {
    if (!has_kubelet_) return absence("no kubelet runs on this machine");
    if (files_.socket.empty()) return failure("the kubelet's directory does not answer");
    pod_resources_.use_socket(files_.socket);
    // A device that fails changes the Node's allocatable.
    const std::string basis =
        files_.cpus.value_or("") + stable_bytes(snapshot.device_checkpoint()) + stable_bytes(snapshot.node().status());
    if (std::exchange(assignments_basis_, basis) != basis || relist_ || !assignments_ ||
        snapshot.kubelet_process() == v1::Snapshot::GONE)
      assignments_ = read_pod_resources(pod_resources_);
    return store_in(assignments_, [&] { return snapshot.mutable_pod_resources(); });
  }

  Status read_cgroup_tree(v1::Snapshot& snapshot, const PodList& pods) {
    CgroupQuery query = cgroup_query_for(snapshot, pods, cgroup_mount_);
    query.proc_path = root_.plain("/proc");
    query.runtime_cpus = runtime_process_.affinity(root_, runtime_.state().runtime.name());
    for (const auto& [id, sandbox] : runtime_.state().sandboxes) {
      query.sandboxes.insert(id);
      if (sandbox.ready && query.overhead_pods.contains(sandbox.pod_uid)) query.overhead_pods[sandbox.pod_uid] = id;
    }
    sweep_.begin(pods, snapshot.checkpoint());
    auto reading = read_cgroups(query, &sweep_);
    pods_cgroup_ = reading ? reading->pods_path : "";
    if (!reading) return reading.error().absent ? reading.error() : missing(reading.error());
    *snapshot.mutable_cgroups() = std::move(reading->cgroups);
    return {};
  }

  Status read_memory(v1::Snapshot& snapshot) {
    const Status status = host_.read({cgroup_mount_, pods_cgroup_, root_.plain("/proc")}, snapshot);
    return status ? status : missing(status.error());
  }

  DiskCollector::Paths filesystem_paths(const v1::Snapshot& snapshot) const {
    DiskCollector::Paths paths;
    if (has_kubelet_) {
      paths[v1::Filesystem::NODEFS] = kubelet_.root_dir();
      paths[v1::Filesystem::PODS] = kubelet_.root_dir() + "/pods";
      paths[v1::Filesystem::LOGS] =
          snapshot.has_kubelet() ? snapshot.kubelet().config().pod_logs_dir() : "/var/log/pods";
    }
    if (!runtime_.state().image_path.empty()) {
      paths[v1::Filesystem::IMAGEFS] = runtime_.state().image_path;
      paths[v1::Filesystem::CONTAINERFS] = runtime_.state().container_path;
    }
    return paths;
  }

  CollectorOptions options_;
  HostRoot root_;
  std::string cgroup_mount_;
  TopologyReader topology_;
  KubeletReader kubelet_;
  std::string node_name_;
  RuntimeReader runtime_;
  RuntimeProcess runtime_process_;
  CgroupSweep sweep_;
  HostReader host_;
  ConfigzReader configz_;
  UnaryClient pod_resources_;
  IntruderWatch intruders_;
  VolumeReader volumes_;
  DiskCollector disks_;
  HangGuard guard_;
  Latest<NodeView> api_;

  bool started_ = false;
  Observed<PodList> watched_{{}, "it has not been read"};
  int samples_since_relist_ = 0;
  Uptime relisted_at_;
  unsigned followed_listing_ = 0;
  Result<v1::PodResources> assignments_ = Error();
  std::string assignments_basis_;

  // What one reading leaves for the later ones of the same Snapshot.
  bool relist_ = true;
  bool has_kubelet_ = false;
  bool runtime_read_ = false;
  KubeletFiles files_;
  std::string k3s_arguments_;
  std::string pods_cgroup_;
};

Collector::Collector(CollectorOptions options) : readers_(std::make_unique<Readers>(std::move(options))) {}
Collector::~Collector() = default;

Result<v1::Node> Collector::watched_node() const {
  const auto api = readers_->api();
  Observed<v1::Node> node = api ? api->node() : Observed<v1::Node>{{}, "it is not listed yet"};
  if (!node.problem.empty()) return Error{node.problem};
  return std::move(node.value);
}

v1::Snapshot Collector::collect_cpus() { return readers_->collect_cpus(); }
Readings Collector::collect() { return readers_->collect(); }
bool Collector::disks_moved() const { return readers_->disks().moved(); }
void Collector::seek_host_growth(const std::map<std::string, Instant>& devices) {
  readers_->disks().seek_host_growth(devices);
}

void Collector::refresh_disks(v1::Snapshot& snapshot) {
  for (v1::Source& source : *snapshot.mutable_sources()) {
    if (!source.has_read_at()) *source.mutable_read_at() = snapshot.time();
  }
  run_source(snapshot, Source::kFilesystems, [&] { return readers_->disks().read_filesystems(snapshot); });
  *snapshot.mutable_time() = to_timestamp(wall_time());
  run_source(snapshot, Source::kUsage, [&] { return readers_->disks().read_usage(snapshot); });
}

bool is_kubernetes_node(const v1::Snapshot& snapshot) {
  return snapshot.has_kubelet() || snapshot.has_runtime() || source_failed(snapshot.sources(), Source::kKubelet);
}

}  // namespace headroom

// One node of a bundle, as a Snapshot.
#include "base/text.h"
#include "bundle/bundle.h"
#include "collect/capture.h"
#include "collect/sources.h"
#include "collect/stats_summary.h"
#include "kubelet/config_change.h"
#include "model/names.h"
#include "model/selectors.h"

namespace headroom {
namespace {

// From "rendered-POOL-HASH".
std::string pool_of(std::string_view machine_config) {
  const std::string_view rest = split_once(machine_config, '-').second;
  return std::string(rest.substr(0, rest.rfind('-')));
}

bool has_failed(const Json& kubelet_config) {
  const std::vector<Json> conditions = kubelet_config["status"]["conditions"].items();
  return !conditions.empty() && conditions.back()["type"].view() == "Failure";
}

// Of a pool's KubeletConfigs, the one with the highest suffix wins.
std::int64_t rank_in_pool(const Json& object) {
  if (object["kind"].view() == "PerformanceProfile") return -1;
  return parse_int(object["metadata"]["annotations"]["machineconfiguration.openshift.io/mc-name-suffix"].text())
      .value_or(0);
}

// A process shows no cgroup. So a pod that asks for workload partitioning is taken to be confined to the reserved CPUs
// if every process with the name of one of its containers or commands is, and any other pod to run where it should.
void add_placements(const NodeFiles& files, const std::map<std::string, std::set<std::string>>& programs,
                    v1::Snapshot& snapshot) {
  const CpuSet reserved = CpuSet::parse(snapshot.kubelet().config().reserved_system_cpus()).value_or(CpuSet());
  CpuSet shared;
  for (const v1::Topology::Cpu& cpu : snapshot.topology().cpus()) shared.add(cpu.id());
  std::map<std::pair<std::string, std::string>, std::string> assigned;
  for (const v1::PodResources::Assignment& each : snapshot.pod_resources().assignments())
    assigned[{each.pod(), each.container()}] = each.cpus();
  v1::Cgroups& cgroups = *snapshot.mutable_cgroups();
  for (const v1::Pod& pod : snapshot.pods().items()) {
    const std::string name = qualified_name(pod.metadata());
    CpuSet seen;
    for (const std::string& program : programs.contains(name) ? programs.at(name) : std::set<std::string>()) {
      if (files.programs.contains(program)) seen |= files.programs.at(program);
    }
    if (programs.contains(name) && seen.empty()) continue;
    v1::Cgroups::Pod& cgroup = *cgroups.add_pods();
    cgroup.set_uid(uid_on_node(pod));
    for (const PodContainer& container : containers_of(pod)) {
      if (!container.running()) continue;
      v1::Cgroups::Child& child = *cgroup.add_children();
      child.set_id(std::string(container.id()));
      const auto own = assigned.find({name, container.name()});
      child.set_effective_cpus(own != assigned.end()                    ? own->second
                               : !seen.empty() && seen.within(reserved) ? seen.str()
                                                                        : shared.str());
    }
  }
  record_source(snapshot, Source::kCgroups, {})
      .set_detail(
          "Where pods run is told from the names of processes, and only for those that ask for workload "
          "partitioning. Nothing else of their cgroups is known.");
}

void add_memory_blocks(const NodeFiles& files, v1::Snapshot& snapshot) {
  if (snapshot.kubelet().config().memory_manager_policy() != "Static") return;
  v1::MemoryCheckpoint& checkpoint = *snapshot.mutable_memory_checkpoint();
  checkpoint.set_policy_name("Static");
  for (const v1::Pod& pod : snapshot.pods().items()) {
    for (auto [each, end] = files.memory.equal_range(qualified_name(pod.metadata())); each != end; ++each)
      (*checkpoint.add_blocks() = each->second).set_pod_uid(uid_on_node(pod));
  }
  record_source(snapshot, Source::kMemoryCheckpoint, {});
}

}  // namespace

// The operator makes a KubeletConfig of each profile, so that comes first.
Result<v1::Kubelet> Bundle::kubelet_of(const v1::Snapshot& node, const NodeFiles& files) const {
  const auto pool = pool_labels_.find(pool_of(files.machine_config));
  std::vector<Json> found;
  for (const Json& each : profiles_) {
    const auto wanted = each["spec"]["nodeSelector"].members();
    const StringMap& labels = node.node().metadata().labels();
    if (!wanted.empty() && std::ranges::all_of(wanted, [&](const auto& label) {
          return has_key(labels, label.first) && labels.at(label.first) == label.second.text();
        }))
      found.push_back(each);
  }
  for (const Json& each : kubelet_configs_) {
    const Json stated = each["spec"]["machineConfigPoolSelector"];
    v1::LabelSelector selector;
    if (pool != pool_labels_.end() && stated.is_object() && stated.decode(selector) &&
        selects(selector, pool->second) && !has_failed(each))
      found.push_back(each);
  }
  std::ranges::stable_sort(found, {}, rank_in_pool);
  if (found.empty()) return absence("no KubeletConfig or PerformanceProfile is known to be its own");
  const std::string name = found.back()["kind"].text() + " " + in_quotes(found.back()["metadata"]["name"].text());
  const auto config = ConfigChange::parse({name, found.back().minified()});
  return config ? config->apply_to(node) : config.error().within(name);
}

v1::Snapshot Bundle::snapshot_of(const ClusterNode& cluster_node, const Cluster& cluster) const {
  const NodeFiles none;
  const NodeFiles& files = nodes_.contains(cluster_node.name) ? nodes_.at(cluster_node.name) : none;
  v1::Snapshot snapshot;
  snapshot.set_format_version(kSnapshotFormat);
  snapshot.set_origin(v1::Snapshot::DIRECT_READ);
  snapshot.set_node_name(cluster_node.name);
  if (cluster.time) *snapshot.mutable_time() = to_timestamp(*cluster.time);
  for (const Source source :
       {Source::kTopology, Source::kCheckpoint, Source::kMemoryCheckpoint, Source::kDeviceCheckpoint,
        Source::kPodResources, Source::kCgroups, Source::kFilesystems, Source::kGauges, Source::kUsage})
    record_source(
        snapshot, source,
        absence(cluster.origin == Cluster::Origin::kServer ? "only an agent reads it" : "it is not among the files"));
  *snapshot.mutable_node() = cluster_node.object();
  snapshot.mutable_node()->mutable_metadata()->clear_annotations();
  record_source(snapshot, Source::kNode, {});
  auto& pods = *snapshot.mutable_pods()->mutable_items();
  for (const StoredPod* pod : cluster_node.pods) pods.Add(pod->object());
  record_source(snapshot, Source::kPodList,
                !cluster.has_read("pods") ? Status(Error{cluster.unlisted.contains("pods") ? cluster.unlisted.at("pods")
                                                                                           : "no pods were listed"})
                : cluster.missing_pods && !cluster_node.has_all_pods ? Status(Error{*cluster.missing_pods})
                                                                     : Status());
  if (files.topology) {
    *snapshot.mutable_topology() = *files.topology;
    const Status checked = check_snapshot(snapshot);
    if (!checked) snapshot.clear_topology();
    record_source(snapshot, Source::kTopology, checked);
  }
  record_source(snapshot, Source::kKubelet,
                store_in(kubelet_of(snapshot, files), [&] { return snapshot.mutable_kubelet(); }));
  if (snapshot.has_kubelet())
    snapshot.mutable_kubelet()->set_workload_partitioning(
        cluster_node.node->capacity.has("management.workload.openshift.io/cores"));
  if (files.assignments) {
    *snapshot.mutable_pod_resources() = *files.assignments;
    record_source(snapshot, Source::kPodResources, {});
    add_memory_blocks(files, snapshot);
  }
  if (!files.programs.empty() && snapshot.has_topology() && snapshot.has_kubelet())
    add_placements(files, programs_, snapshot);
  if (!files.stats_summary.empty()) record_stats_summary(files.stats_summary, snapshot);
  return snapshot;
}

}  // namespace headroom

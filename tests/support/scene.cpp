#include "tests/support/scene.h"

#include <map>

#include "analysis/allocatable.h"
#include "base/document/json.h"
#include "base/text.h"
#include "base/units.h"
#include "kubelet/config.h"
#include "model/requests.h"
#include "model/version.h"

namespace headroom {
namespace {

// Amounts in a Snapshot are plain numbers.
Json parse_scene(std::string yaml) {
  for (const std::string_view key : {"ytes: ", "available: ", "capacity: ", "reclaimable: "}) {
    for (auto at = yaml.find(key); at != std::string::npos; at = yaml.find(key, at)) {
      at += key.size();
      const std::string word = yaml.substr(at, yaml.find_first_of(",}\n", at) - at);
      if (word.ends_with('i')) yaml.replace(at, word.size(), std::to_string(quantity(word).value()));
    }
  }
  return trim(yaml).empty() ? Json() : must(Json::parse_document(yaml));
}

void merge_json(const Json& json, google::protobuf::Message& message,
                Json::UnknownKeys unknown = Json::UnknownKeys::kRefuse) {
  if (const Status status = json.decode(message, unknown); !status) throw std::runtime_error(status.error().message);
}

int number_or(const Json& json, int fallback) { return static_cast<int>(parse_int(json.text()).value_or(fallback)); }

v1::Topology scene_topology(const Json& machine) {
  const int cpus = number_or(machine["cpus"], 0);
  const int cores = number_or(machine["cores"], cpus / number_or(machine["threads"], 1));
  const int numa = number_or(machine["numa"], 1);
  v1::Topology topology;
  topology.set_memory_bytes(64 * kGiB);
  for (int id = 0; id < cpus; ++id) {
    v1::Topology::Cpu& cpu = *topology.add_cpus();
    cpu.set_id(id);
    cpu.set_core(id % cores);
    cpu.set_numa_node(cpu.core() % numa);
    cpu.set_socket(cpu.numa_node() % number_or(machine["sockets"], numa));
    cpu.set_l3(cpu.core() % number_or(machine["caches"], numa));
  }
  const std::vector<Json> pages = machine["hugepages"].items();
  for (int id = 0; id < numa; ++id) {
    v1::Topology::Numa& node = *topology.add_numa();
    node.set_id(id);
    node.set_memory_bytes(64 * kGiB / numa);
    for (int other = 0; other < numa; ++other) node.add_distances(other == id ? 10 : other % 2 == id % 2 ? 12 : 32);
    if (pages.empty()) continue;
    (*topology.mutable_hugepages())["hugepages-1Gi"] += (*node.mutable_hugepages())["hugepages-1Gi"] =
        number_or(pages.at(id), 0) * kGiB;
  }
  return topology;
}

void add_scene_disk(const Json& disk, v1::Snapshot& snapshot) {
  auto first = from_yaml<v1::Filesystem>("{device: sda, capacityBytes: 100Gi, availableBytes: 100Gi}");
  v1::Filesystem second = first;
  second.set_device("sdb");
  merge_json(disk, first, Json::UnknownKeys::kIgnore);
  merge_json(disk["second"], second);
  const std::string layout = disk["layout"].text();
  const auto add = [&](v1::Filesystem::Role role, const v1::Filesystem& filesystem) {
    (*snapshot.add_filesystems() = filesystem).set_role(role);
  };
  add(v1::Filesystem::NODEFS, first);
  add(v1::Filesystem::IMAGEFS, layout.empty() ? first : second);
  if (!layout.empty()) add(v1::Filesystem::CONTAINERFS, layout == "split-image" ? first : second);
}

void add_scene_devices(const Json& devices, v1::Snapshot& snapshot) {
  snapshot.mutable_pod_resources()->set_devices_known(true);
  for (const auto& [resource, nodes] : devices.members()) {
    v1::Node::Status& status = *snapshot.mutable_node()->mutable_status();
    (*status.mutable_capacity())[resource] = (*status.mutable_allocatable())[resource] =
        std::to_string(nodes.items().size());
    for (const Json& node : nodes.items()) {
      v1::PluginDevices& device = *snapshot.mutable_pod_resources()->add_devices();
      device.set_resource(resource);
      device.add_ids(std::to_string(snapshot.pod_resources().devices_size()));
      if (number_or(node, -1) >= 0) device.add_numa_nodes(number_or(node, 0));
    }
  }
}

// Adds a pod to a snapshot: to its pods, cgroups, checkpoint and disk usage.
class ScenePod {
 public:
  ScenePod(const Json& json, v1::Snapshot& snapshot)
      : snapshot_(snapshot), pod_(*snapshot.mutable_pods()->add_items()) {
    const std::string name = json["name"].is_null() ? "pod" : json["name"].text();
    pod_.mutable_metadata()->set_name(name);
    pod_.mutable_metadata()->set_uid(name);
    for (const auto& [key, value] : json["annotations"].members()) {
      (*pod_.mutable_metadata()->mutable_annotations())[key] = value.text();
    }
    for (const auto& [key, value] : json["labels"].members())
      (*pod_.mutable_metadata()->mutable_labels())[key] = value.text();
    v1::PodSpec& spec = *pod_.mutable_spec();
    merge_json(json, spec, Json::UnknownKeys::kIgnore);
    merge_json(json["usage"], usage_);
    v1::PodStatus& status = *pod_.mutable_status();
    for (int i = 0; const Json& each : json["initContainers"].items()) {
      fill(each, true, *spec.mutable_init_containers(i++), *status.add_init_container_statuses());
    }
    for (int i = 0; const Json& each : json["containers"].items()) {
      fill(each, false, *spec.mutable_containers(i++), *status.add_container_statuses());
    }
    merge_json(json["status"], status);
    if (!cgroup_.children().empty()) (*snapshot.mutable_cgroups()->add_pods() = cgroup_).set_uid(name);
    if (usage_.ByteSizeLong() > 0) (*snapshot.mutable_usage()->add_pods() = usage_).set_uid(name);
  }

 private:
  void fill(const Json& json, bool init, v1::Container& container, v1::ContainerStatus& status) {
    if (container.name().empty()) container.set_name(init ? "init" : "app");
    merge_json(json, *container.mutable_resources(), Json::UnknownKeys::kIgnore);
    if (const Json cpus = json["guaranteed"]; !cpus.is_null()) {
      container.mutable_resources()->mutable_limits()->insert({{"cpu", cpus.text()}, {"memory", "100Mi"}});
    }
    const StringMap limits = container.resources().limits();
    container.mutable_resources()->mutable_requests()->insert(limits.begin(), limits.end());
    status.set_name(container.name());
    status.set_container_id("containerd://" + container.name());
    const bool finished = init && container.restart_policy().empty();
    finished ? status.mutable_state()->mutable_terminated() : status.mutable_state()->mutable_running();
    if (const Json cpus = json["assigned"]; !cpus.is_null()) {
      v1::CpuCheckpoint::Entry& entry = *snapshot_.mutable_checkpoint()->add_entries();
      entry.set_pod_uid(pod_.metadata().uid());
      entry.set_container(container.name());
      entry.set_cpus(cpus.text());
    }
    if (const Json cpus = json["cpuset"]; !cpus.is_null()) {
      v1::Cgroups::Child& child = *cgroup_.add_children();
      child.set_id(container.name());
      child.set_effective_cpus(cpus.text());
      if (!json["threads"].is_null()) child.set_thread_cpus(json["threads"].text());
    }
    add_item(json["layer"], v1::DiskUsage::Item::LAYER, container.name());
    add_item(json["logs"], v1::DiskUsage::Item::LOGS, container.name());
  }

  void add_item(const Json& bytes, v1::DiskUsage::Item::Kind kind, const std::string& name) {
    if (bytes.is_null()) return;
    const bool on_containerfs = kind == v1::DiskUsage::Item::LAYER && !snapshot_.filesystems().empty();
    v1::DiskUsage::Item& item = *usage_.add_items();
    item.set_kind(kind);
    item.set_name(name);
    item.set_device(on_containerfs ? snapshot_.filesystems().rbegin()->device() : "sda");
    item.set_bytes(quantity(bytes.text()).value());
  }

  v1::Snapshot& snapshot_;
  v1::Pod& pod_;
  v1::Cgroups::Pod cgroup_;
  v1::DiskUsage::Pod usage_;
};

void complete_checkpoint(v1::Snapshot& snapshot) {
  const v1::KubeletConfiguration& config = snapshot.kubelet().config();
  const KubeletPolicy policy = must(KubeletPolicy::parse(config, snapshot.kubelet().workload_partitioning()));
  if (policy.admission.cpu == CpuPolicy::kNone) return;
  const Machine machine(snapshot.topology());
  CpuSet shared = machine.online;
  if (policy.admission.reserved_outside_pool) shared -= reserved_cpus(machine, policy);
  for (const auto& entry : snapshot.checkpoint().entries()) shared -= cpu_list(entry.cpus());
  snapshot.mutable_checkpoint()->set_policy_name("static");
  snapshot.mutable_checkpoint()->set_default_cpus(shared.str());
}

}  // namespace

v1::Snapshot scene_snapshot(const Scene& scene) {
  std::vector<Json> layers;
  std::map<std::string, Json> last;
  v1::KubeletConfiguration config;
  for (const std::string& yaml : scene) {
    const Json& layer = layers.emplace_back(parse_scene(yaml));
    for (const auto& [key, value] : layer.members()) last[key] = value;
    merge_json(layer["config"], config);
  }
  v1::Snapshot snapshot;
  const int minor = number_or(last["minor"], kAssumedKubernetesMinor);
  if (!last["minor"].is_null()) {
    snapshot.mutable_node()->mutable_status()->mutable_node_info()->set_kubelet_version(fmt::format("v1.{}.0", minor));
  }
  const ConfigFile file{"config", "kubeletconfig: " + to_json(config, JsonStyle::kCompact)};
  *snapshot.mutable_kubelet() = must(effective_config({.file = file}, minor));
  snapshot.mutable_kubelet()->set_workload_partitioning(last["partitioned"].text() == "true");
  if (!last["machine"].is_null()) *snapshot.mutable_topology() = scene_topology(last["machine"]);
  if (!last["disk"].is_null()) add_scene_disk(last["disk"], snapshot);
  if (!last["devices"].is_null()) add_scene_devices(last["devices"], snapshot);
  snapshot.mutable_pods();
  for (const Json& layer : layers) {
    for (const Json& pod : layer["pods"].items()) const ScenePod added(pod, snapshot);
  }
  complete_checkpoint(snapshot);
  for (const Json& layer : layers) merge_json(layer["snapshot"], snapshot);
  return snapshot;
}

Pod scene_pod(const std::string& yaml) {
  v1::Snapshot snapshot;
  const ScenePod added(parse_scene(yaml), snapshot);
  return must(Pod::parse(snapshot.pods().items(0)));
}

void merge_yaml(const std::string& yaml, google::protobuf::Message& message) { merge_json(parse_scene(yaml), message); }

}  // namespace headroom

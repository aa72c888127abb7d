#include "tests/support/random.h"

#include <cstdlib>

#include "analysis/admission/admit.h"
#include "analysis/allocatable.h"
#include "analysis/analyze.h"

namespace headroom {
namespace {

std::string any_list(int count, int least, int most) {
  std::vector<std::string> items;
  for (; count > 0; --count) items.push_back(std::to_string(any_between(least, most)));
  return "[" + join(items) + "]";
}

v1::Snapshot any_empty_node(const std::string& layer) {
  const int threads = 1 << any_between(0, 2);
  const int numa = any_between(1, 4);
  const int cpus = threads * numa * any_between(2, 5);
  const int sockets = any_between(1, numa);
  const CpuSet reserved{any_between(0, cpus - 1), any_between(0, cpus - 1)};
  const std::string option =
      any_choice({"strict-cpu-reservation", "distribute-cpus-across-numa", "distribute-cpus-across-cores",
                  "prefer-align-cpus-by-uncorecache", "align-by-socket"});
  std::string yaml =
      fmt::format("minor: {}\ndisk: {{availableBytes: {}Gi}}\n", any_between(29, 36), any_between(14, 60));
  yaml += fmt::format("machine: {{cpus: {}, threads: {}, numa: {}, sockets: {}, caches: {}, hugepages: {}}}\n", cpus,
                      threads, numa, sockets, numa * 2, any_list(numa, 0, 3));
  yaml += fmt::format("devices: {{a.io/nic: {}}}\n", any_list(any_between(1, 6), 0, numa - 1));
  yaml += fmt::format(
      "config:\n  cpuManagerPolicy: static\n  reservedSystemCPUs: '{}'\n  reservedMemory: [{{limits: {{memory: "
      "100Mi}}}}]\n",
      reserved.str());
  yaml += fmt::format("  cpuManagerPolicyOptions: {{{}: true, full-pcpus-only: {}}}\n", option,
                      any_choice({"true", "false"}));
  yaml +=
      fmt::format("  topologyManagerPolicyOptions: {{prefer-closest-numa-nodes: {}}}\n", any_choice({"false", "true"}));
  yaml += "  topologyManagerPolicy: " + any_choice({"none", "best-effort", "restricted", "single-numa-node"});
  yaml += "\n  topologyManagerScope: " + any_choice({"container", "pod"});
  yaml += "\n  memoryManagerPolicy: " + any_choice({"None", "Static"});
  RC_LOG(yaml);
  v1::Snapshot snapshot = scene_snapshot({yaml, layer});
  v1::Node::Status& status = *snapshot.mutable_node()->mutable_status();
  for (const auto& [resource, amount] : NodeState(snapshot).allocatable)
    (*status.mutable_allocatable())[resource] = amount.str();
  return snapshot;
}

void record_memory(const MemoryPool& pool, const std::string& uid, v1::MemoryCheckpoint& file) {
  file.set_policy_name("Static");
  file.clear_numa();
  file.add_blocks()->set_pod_uid(uid);
  for (std::size_t id = 0; id < pool.uses.size(); ++id) {
    v1::MemoryCheckpoint::Numa& numa = *file.add_numa();
    numa.set_id(static_cast<int>(id));
    numa.set_assignments(pool.uses[id].assignments);
    for (const std::size_t cell : nodes_in(pool.uses[id].cells)) numa.add_cells(static_cast<int>(cell));
    for (const MemoryPool::Table& each : pool.tables) {
      v1::MemoryCheckpoint::Table& table = *numa.add_tables();
      table.set_resource(each.resource);
      table.set_allocatable(each.allocatable[id]);
      table.set_free(each.free[id]);
    }
  }
}

// A group's first devices are the held ones.
void record_devices(const DevicePool& pool, const std::string& uid, v1::Snapshot& snapshot) {
  for (const DeviceGroup& group : pool) {
    int held = group.total - group.free;
    for (const v1::PluginDevices& device : snapshot.pod_resources().devices()) {
      if (node_bit(static_cast<std::size_t>(device.numa_nodes(0))) == group.nodes && held-- > 0)
        (*snapshot.mutable_device_checkpoint()->add_held() = device).set_pod_uid(uid);
    }
  }
}

// Writes what the kubelet would.
void start_pod(const Pod& pod, const std::string& uid, const Admission& admission, v1::Snapshot& snapshot) {
  v1::Pod& added = *snapshot.mutable_pods()->add_items() = *pod.object;
  added.mutable_metadata()->set_uid(uid);
  added.mutable_metadata()->set_name(uid);
  v1::CpuCheckpoint& checkpoint = *snapshot.mutable_checkpoint();
  for (const auto& [container, place] : admission.placement) {
    if (place.cpus.empty()) continue;
    v1::CpuCheckpoint::Entry& entry = *checkpoint.add_entries();
    entry.set_pod_uid(uid);
    entry.set_container(container);
    entry.set_cpus(place.cpus.str());
    checkpoint.set_default_cpus((cpu_list(checkpoint.default_cpus()) - place.cpus).str());
  }
  if (admission.memory) record_memory(*admission.memory, uid, *snapshot.mutable_memory_checkpoint());
  if (admission.devices) record_devices(*admission.devices, uid, snapshot);
}

}  // namespace

void check_property(const std::function<void()>& property) {
  ::setenv("RC_PARAMS", "seed=1 max_success=200", 0);
  CHECK(rc::check(property));
}

std::int64_t any_wide(std::int64_t least, std::int64_t most) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(least, most + 1));
}

std::string any_choice(const std::vector<std::string>& choices) {
  return choices[static_cast<std::size_t>(any_wide(0, std::ssize(choices) - 1))];
}

Pod any_pod() {
  std::string yaml;
  int number = 0;
  for (const bool init : {true, false}) {
    yaml += init ? "initContainers:\n" : "containers:\n";
    for (int left = any_between(init ? 0 : 1, 2); left > 0; --left) {
      std::string limits = "cpu: " + any_choice({"2", "4", "1", "3", "8", "300m"});
      limits += ", memory: " + any_choice({"1Gi", "1Gi", "9Gi", "20Gi"});
      limits += any_choice({"", "", "", ", hugepages-1Gi: 1Gi"});
      // Only the last, so that the kubelet's random pick among devices decides nothing.
      if (!init && left == 1) limits += any_choice({"", ", a.io/nic: 1", ", a.io/nic: 2"});
      yaml += fmt::format("- {{name: c{}, limits: {{{}}}, restartPolicy: '{}'}}\n", ++number, limits,
                          init ? any_choice({"", "Always"}) : "");
    }
  }
  RC_LOG(yaml);
  return scene_pod(yaml);
}

v1::Snapshot any_busy_node(const std::string& layer) {
  v1::Snapshot snapshot = any_empty_node(layer);
  for (int left = any_between(0, 6); left > 0; --left) {
    const PodDemand demand(any_pod());
    const Admission admission = admit(Analysis(snapshot).facts.capacity, demand);
    if (admission.admitted()) start_pod(demand.pod, "pod-" + std::to_string(left), admission, snapshot);
  }
  return snapshot;
}

}  // namespace headroom

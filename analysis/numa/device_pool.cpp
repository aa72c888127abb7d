#include <set>

#include "analysis/numa/pools.h"

namespace headroom {
namespace {

struct SeenDevice {
  NumaMask nodes = 0;
  bool healthy = false;
  bool held = false;
};
using SeenDevices = std::map<std::string, std::map<std::string, SeenDevice>>;  // by resource and id

DevicePool group_devices(const SeenDevices& devices, const Node* object) {
  DevicePool pool;
  for (const auto& [resource, by_id] : devices) {
    std::map<NumaMask, DeviceGroup> groups;
    for (const auto& [id, device] : by_id) {
      ++groups[device.nodes].total;
      if (device.healthy && !device.held) ++groups[device.nodes].free;
    }
    const std::int64_t unseen = object == nullptr ? 0 : object->capacity[resource].value() - std::ssize(by_id);
    if (unseen > 0 || groups.empty()) groups[0].unseen = static_cast<int>(std::clamp<std::int64_t>(unseen, 0, 1 << 30));
    for (const auto& [nodes, group] : groups) pool.push_back({resource, nodes, group.total, group.free, group.unseen});
  }
  return pool;
}

}  // namespace

Known<DevicePool> device_pool(const NodeState& node) {
  const v1::Snapshot& snapshot = node.readings();
  HEADROOM_NEED(machine, node.machine);
  if (const Gap* gap = node.requested.gap(); gap != nullptr && gap->failed) return *gap;
  for (const Source source : {Source::kPodResources, Source::kDeviceCheckpoint}) {
    if (const auto gap = node.gap_of(source); gap && gap->failed) return *gap;
  }
  // The checkpoint alone does not say where free devices lie.
  if (!snapshot.pod_resources().devices_known())
    return Gap{Source::kPodResources, "the devices' NUMA nodes are unknown: pod-resources-allocatable.json gives them"};
  const Gap foreign{Source::kPodResources, "a device lies on a NUMA node that this machine lacks", true};
  SeenDevices devices;
  for (const std::string& resource : snapshot.device_checkpoint().resources()) {
    // Five minutes after its plugin went, the kubelet forgets a resource, but the file keeps it.
    if (node.node.get() == nullptr || node.node.value().capacity[resource].positive()) devices[resource];
  }
  for (const v1::PluginDevices& each : snapshot.pod_resources().devices()) {
    const auto nodes = machine->mask_of(each.numa_nodes());
    if (!nodes) return foreign;
    for (const std::string& id : each.ids())
      devices[each.resource()][id] = {devices[each.resource()][id].nodes | *nodes, true};
  }
  std::set<std::pair<std::string, std::string>> holders;  // pod and resource
  for (const v1::PluginDevices& each : snapshot.device_checkpoint().held()) {
    if (node.pod_with_uid(each.pod_uid()) == nullptr) continue;
    holders.emplace(each.pod_uid(), each.resource());
    const auto nodes = machine->mask_of(each.numa_nodes());
    if (!nodes) return foreign;
    for (const std::string& id : each.ids()) {
      devices[each.resource()][id].held = true;
      devices[each.resource()][id].nodes |= *nodes;
    }
  }
  for (const PodState& pod : node.pods) {
    for (const auto& [resource, amount] : pod.requests) {
      if (!is_running(pod) || !amount.positive() || !devices.contains(resource) ||
          holders.contains({pod.uid, resource}))
        continue;
      return Gap{Source::kDeviceCheckpoint, fmt::format("it has no {} for {}, which runs with it", resource, pod.name),
                 true};
    }
  }
  return group_devices(devices, node.node.get());
}

}  // namespace headroom

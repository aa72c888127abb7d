#include "base/document/json.h"
#include "base/text.h"
#include "kubelet/checkpoint.h"

namespace headroom {

Result<v1::DeviceCheckpoint> parse_device_checkpoint(std::string_view text) {
  const auto file = Json::parse(text);
  if (!file) return file.error();
  const Json data = (*file)["Data"];
  if (!data.is_object()) return failure("it is not the Device Manager's checkpoint");
  v1::DeviceCheckpoint checkpoint;
  for (const auto& [resource, ids] : data["RegisteredDevices"].members()) checkpoint.add_resources(resource);
  for (const Json& entry : data["PodDeviceEntries"].items()) {
    for (const auto& [node, ids] : entry["DeviceIDs"].members()) {
      const auto number = parse_int(node);
      if (!number || *number > 4096) return failure("DeviceIDs: {} is not a NUMA node", in_quotes(node));
      v1::PluginDevices& held = *checkpoint.add_held();
      held.set_pod_uid(entry["PodUID"].text());
      held.set_resource(entry["ResourceName"].text());
      if (*number >= 0) held.add_numa_nodes(static_cast<int>(*number));
      for (const Json& id : ids.items()) held.add_ids(id.text());
    }
  }
  return checkpoint;
}

}  // namespace headroom

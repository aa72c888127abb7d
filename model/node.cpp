#include "model/node.h"

#include "model/version.h"

namespace headroom {

Result<Node> Node::parse(v1::Node object) {
  Node node{.minor = kubernetes_minor(object.status().node_info().kubelet_version())};
  HEADROOM_TRY(node.capacity.read("status.capacity", object.status().capacity()));
  HEADROOM_TRY(node.allocatable.read("status.allocatable", object.status().allocatable()));
  // virt-handler advertises these three together, so a Node that has only the first was abridged.
  for (const char* device : {"devices.kubevirt.io/tun", "devices.kubevirt.io/vhost-net"}) {
    if (constexpr const char* kKvm = "devices.kubevirt.io/kvm";
        node.allocatable.has(kKvm) && !node.allocatable.has(device))
      node.allocatable.set(device, node.allocatable[kKvm]);
  }
  for (const v1::Condition& condition : object.status().conditions()) {
    if (const auto pressure = kPressureNames.parse(condition.type()); pressure && condition.status() == "True")
      node.pressures.push_back(*pressure);
  }
  node.object = std::make_shared<const v1::Node>(std::move(object));
  return node;
}

}  // namespace headroom

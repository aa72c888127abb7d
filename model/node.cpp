#include "model/node.h"

#include "model/names.h"
#include "model/version.h"

namespace headroom {

bool is_adverse(const v1::Condition& condition) {
  if (condition.type() == "Ready") return condition.status() != "True";
  return condition.status() == "True" &&
         (kPressureNames.parse(condition.type()) || condition.type() == "NetworkUnavailable");
}

std::string describe_condition(const v1::Condition& condition) {
  const std::string& said = condition.message().empty() ? condition.reason() : condition.message();
  return fmt::format("{}={}{}", condition.type(), condition.status(), said.empty() ? "" : " (" + said + ")");
}

bool is_openshift(const v1::Node& node) { return has_key(node.metadata().labels(), kOpenShiftLabel); }

Result<Node> Node::parse(v1::Node object) {
  Node node{.minor = kubernetes_minor(object.status().node_info().kubelet_version())};
  HEADROOM_TRY(node.capacity.read("status.capacity", object.status().capacity()));
  HEADROOM_TRY(node.allocatable.read("status.allocatable", object.status().allocatable()));
  for (const v1::Condition& condition : object.status().conditions()) {
    if (const auto pressure = kPressureNames.parse(condition.type()); pressure && condition.status() == "True")
      node.pressures.push_back(*pressure);
  }
  node.object = std::make_shared<const v1::Node>(std::move(object));
  return node;
}

}  // namespace headroom

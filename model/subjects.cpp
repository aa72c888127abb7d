#include "model/subjects.h"

namespace headroom {

std::string_view workload_name_of(std::string_view owner_kind, std::string_view owner_name, std::string_view kind) {
  if (kind == "Deployment" && owner_kind == "ReplicaSet") return owner_name.substr(0, owner_name.rfind('-'));
  return kind == owner_kind || (kind == "VirtualMachine" && owner_kind == "VirtualMachineInstance") ? owner_name : "";
}

std::string_view workload_name_of(const v1::ObjectMeta& pod, std::string_view kind) {
  const v1::OwnerReference* owner = controller_of(pod);
  return owner == nullptr ? "" : workload_name_of(owner->kind(), owner->name(), kind);
}

}  // namespace headroom

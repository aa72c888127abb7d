#include "model/pod.h"

#include <algorithm>

namespace headroom {
namespace {

constexpr int kClusterCriticalPriority = 2'000'000'000;
constexpr int kNodeCriticalPriority = 2'000'001'000;

const v1::ContainerStatus* find_status(const google::protobuf::RepeatedPtrField<v1::ContainerStatus>& statuses,
                                       const std::string& name) {
  for (const v1::ContainerStatus& status : statuses) {
    if (status.name() == name) return &status;
  }
  return nullptr;
}

}  // namespace

std::string_view namespace_of(const v1::ObjectMeta& metadata) {
  return metadata.namespace_().empty() ? std::string_view("default") : metadata.namespace_();
}

std::string qualified_name(const v1::ObjectMeta& metadata) {
  return std::string(namespace_of(metadata)) + "/" + metadata.name();
}

std::string uid_on_node(const v1::Pod& pod) {
  for (const std::string_view key : {kMirrorAnnotation, kConfigHashAnnotation}) {
    if (const auto uid = lookup(pod.metadata().annotations(), key); !uid.empty() && is_static(pod)) {
      return std::string(uid);
    }
  }
  return pod.metadata().uid();
}

bool is_finished(const v1::Pod& pod) { return pod.status().phase() == "Succeeded" || pod.status().phase() == "Failed"; }

bool is_static(const v1::Pod& pod) {
  const std::string_view source = lookup(pod.metadata().annotations(), kConfigSourceAnnotation);
  return has_key(pod.metadata().annotations(), kMirrorAnnotation) || (!source.empty() && source != "api");
}

int priority_of(const v1::Pod& pod) {
  if (pod.spec().has_priority()) return pod.spec().priority();
  if (pod.spec().priority_class_name() == "system-node-critical") return kNodeCriticalPriority;
  return pod.spec().priority_class_name() == "system-cluster-critical" ? kClusterCriticalPriority : 0;
}

bool is_critical(const v1::Pod& pod) { return is_static(pod) || priority_of(pod) >= kClusterCriticalPriority; }

bool is_vm_launcher(const v1::Pod& pod) { return lookup(pod.metadata().labels(), "kubevirt.io") == "virt-launcher"; }

bool has_workload_target(const v1::Pod& pod) {
  const StringMap& annotations = pod.metadata().annotations();
  return std::any_of(annotations.begin(), annotations.end(),
                     [](const auto& entry) { return entry.first.starts_with(kWorkloadTargetPrefix); });
}

const v1::OwnerReference* controller_of(const v1::ObjectMeta& metadata) {
  for (const v1::OwnerReference& owner : metadata.owner_references()) {
    if (owner.controller()) return &owner;
  }
  return nullptr;
}

std::string_view PodContainer::id() const {
  if (status == nullptr) return {};
  const std::string_view full = status->container_id();
  return full.substr(full.rfind('/') + 1);
}

std::vector<PodContainer> containers_of(const v1::Pod& pod) {
  using Role = PodContainer::Role;
  std::vector<PodContainer> all;
  for (const v1::Container& each : pod.spec().init_containers()) {
    all.push_back({&each, find_status(pod.status().init_container_statuses(), each.name()),
                   each.restart_policy() == "Always" ? Role::kSidecar : Role::kInit});
  }
  for (const v1::Container& each : pod.spec().containers()) {
    all.push_back({&each, find_status(pod.status().container_statuses(), each.name()), Role::kApp});
  }
  return all;
}

const v1::Condition* find_condition(const google::protobuf::RepeatedPtrField<v1::Condition>& conditions,
                                    std::string_view type) {
  for (const v1::Condition& condition : conditions) {
    if (condition.type() == type) return &condition;
  }
  return nullptr;
}

bool condition_holds(const google::protobuf::RepeatedPtrField<v1::Condition>& conditions, std::string_view type) {
  const v1::Condition* condition = find_condition(conditions, type);
  return condition != nullptr && condition->status() == "True";
}

}  // namespace headroom

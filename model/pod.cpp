#include "model/pod.h"

#include <absl/container/inlined_vector.h>

#include <algorithm>

#include "base/text.h"
#include "model/names.h"
#include "model/requests.h"

namespace headroom {
namespace {

constexpr int kClusterCriticalPriority = 2'000'000'000;
constexpr int kNodeCriticalPriority = 2'000'001'000;

// `Reported` is a container's status or a pod's.
template <class Reported>
Status read_amounts(const v1::Resources& spec, const Reported& status, Amounts& amounts) {
  HEADROOM_TRY(amounts.wanted.requests.read("resources.requests", spec.requests()));
  HEADROOM_TRY(amounts.wanted.limits.read("resources.limits", spec.limits()));
  HEADROOM_TRY(amounts.granted.requests.read("allocatedResources", status.allocated_resources()));
  HEADROOM_TRY(amounts.granted.limits.read("resources.limits", status.resources().limits()));
  return amounts.enforced.read("resources.requests", status.resources().requests());
}

void default_pod_level(Pod& pod) {
  if (pod.pod_level.wanted.limits.empty()) return;
  for (const auto& [resource, amount] : peak_of(pod.containers, wanted_requests)) {
    if ((resource == kCpu || resource == kMemory) && !pod.pod_level.wanted.requests.has(resource))
      pod.pod_level.wanted.requests.set(resource, amount);
  }
  pod.pod_level.wanted.requests.fill(pod.pod_level.wanted.limits);
}

Result<Pod> parse_pod(std::shared_ptr<const v1::Pod> object) {
  Pod pod{std::move(object)};
  if (const auto why = lookup(pod.metadata().annotations(), kUnreadableAnnotation); !why.empty())
    return Error{std::string(why)};
  for (const PodContainer& each : containers_of(*pod.object)) {
    Container& container = pod.containers.emplace_back(Container{each, {}});
    const auto& status = each.status == nullptr ? v1::ContainerStatus::default_instance() : *each.status;
    if (const Status read = read_amounts(each.spec->resources(), status, container); !read) {
      return read.error().within("container " + in_quotes(each.name()));
    }
    container.wanted.requests.fill(container.wanted.limits);
  }
  HEADROOM_TRY(read_amounts(pod.spec().resources(), pod.object->status(), pod.pod_level));
  default_pod_level(pod);
  HEADROOM_TRY(pod.overhead.read("overhead", pod.spec().overhead()));
  for (const v1::Volume& volume : pod.spec().volumes()) {
    if (volume.empty_dir().size_limit().empty()) continue;
    const auto limit = parse_amount("sizeLimit", volume.empty_dir().size_limit());
    if (!limit) return limit.error();
    pod.size_limits.set(volume.name(), *limit);
  }
  return pod;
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

bool is_pending(const v1::Pod& pod) { return pod.status().phase().empty() || pod.status().phase() == "Pending"; }

bool is_finished(const v1::Pod& pod) { return pod.status().phase() == "Succeeded" || pod.status().phase() == "Failed"; }

bool is_rejected(const v1::Pod& pod) {
  const std::string& reason = pod.status().reason();
  constexpr std::array<std::string_view, 13> kReasons{"SMTAlignmentError",
                                                      "TopologyAffinityError",
                                                      "UnexpectedAdmissionError",
                                                      "NodeAffinity",
                                                      "NodePorts",
                                                      "TaintToleration",
                                                      "SysctlForbidden",
                                                      "AppArmor",
                                                      "PodOSSelectorNodeLabelDoesNotMatch",
                                                      "PodOSNotSupported",
                                                      "PodLevelResourcesNotSupported",
                                                      "SupplementalGroupsPolicyNotSupported",
                                                      "PodFeatureUnsupported"};
  return pod.status().phase() == "Failed" && (reason.starts_with("OutOf") || std::ranges::count(kReasons, reason) > 0);
}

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

bool is_migration_target(const v1::Pod& pod) { return has_key(pod.metadata().labels(), "kubevirt.io/migrationJobUID"); }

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
  return status == nullptr ? std::string_view() : base_name(status->container_id());
}

std::vector<PodContainer> containers_of(const v1::Pod& pod) {
  using Role = PodContainer::Role;
  std::vector<PodContainer> all;
  all.reserve(static_cast<std::size_t>(pod.spec().init_containers_size()) + pod.spec().containers().size());
  const auto add = [&](const auto& specs, const auto& statuses, Role role) {
    const auto name_of = [](const v1::ContainerStatus* status) -> const std::string& { return status->name(); };
    absl::InlinedVector<const v1::ContainerStatus*, 8> by_name(statuses.pointer_begin(), statuses.pointer_end());
    std::ranges::sort(by_name, {}, name_of);
    for (const v1::Container& each : specs) {
      const auto status = std::ranges::lower_bound(by_name, each.name(), {}, name_of);
      const bool reported = status != by_name.end() && name_of(*status) == each.name();
      const bool sidecar = role == Role::kInit && each.restart_policy() == "Always";
      all.push_back({&each, reported ? *status : nullptr, sidecar ? Role::kSidecar : role});
    }
  };
  add(pod.spec().init_containers(), pod.status().init_container_statuses(), Role::kInit);
  add(pod.spec().containers(), pod.status().container_statuses(), Role::kApp);
  return all;
}

Result<Pod> Pod::parse(v1::Pod object) { return parse_pod(std::make_shared<const v1::Pod>(std::move(object))); }

Result<Pod> Pod::view(const v1::Pod& object) { return parse_pod({std::shared_ptr<const v1::Pod>(), &object}); }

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

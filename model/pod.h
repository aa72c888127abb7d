// A pod, parsed once: its names, its state, its containers and their amounts.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "headroom/v1/objects.pb.h"
#include "model/resources.h"

namespace headroom {

inline constexpr std::string_view kMirrorAnnotation = "kubernetes.io/config.mirror";
inline constexpr std::string_view kConfigHashAnnotation = "kubernetes.io/config.hash";
inline constexpr std::string_view kConfigSourceAnnotation = "kubernetes.io/config.source";
inline constexpr std::string_view kWorkloadTargetPrefix = "target.workload.openshift.io/";

// "default" where a manifest leaves it out.
std::string_view namespace_of(const v1::ObjectMeta& metadata);
// "namespace/name"
std::string qualified_name(const v1::ObjectMeta& metadata);
// The UID that names its cgroup, directories and checkpoint entry. A mirror pod's own UID is another.
std::string uid_on_node(const v1::Pod& pod);

bool is_pending(const v1::Pod& pod);
bool is_finished(const v1::Pod& pod);
// By a kubelet, at admission. Under pressure it gives the same reason as for an eviction, which does not count.
bool is_rejected(const v1::Pod& pod);
bool is_static(const v1::Pod& pod);
int priority_of(const v1::Pod& pod);
// Never evicted by the kubelet.
bool is_critical(const v1::Pod& pod);
bool is_vm_launcher(const v1::Pod& pod);
// The pod is, or once was, the target of a VM's migration.
bool is_migration_target(const v1::Pod& pod);
// The pod asks OpenShift's workload partitioning to pin it.
bool has_workload_target(const v1::Pod& pod);
const v1::OwnerReference* controller_of(const v1::ObjectMeta& metadata);

struct PodContainer {
  enum class Role { kInit, kSidecar, kApp };
  const v1::Container* spec = nullptr;
  const v1::ContainerStatus* status = nullptr;  // null until the kubelet reports it
  Role role = Role::kApp;

  const std::string& name() const { return spec->name(); }
  bool running() const { return status != nullptr && status->state().has_running(); }
  // Without the runtime's prefix.
  std::string_view id() const;
};

// In the order in which they start.
std::vector<PodContainer> containers_of(const v1::Pod& pod);

struct Resources {
  ResourceList requests;
  ResourceList limits;
};

// Of a container, or of a pod as a whole. The two differ during a resize, and after one that was refused.
struct Amounts {
  // The requests that the kubelet has allocated, and the limits that it enforces.
  const ResourceList& granted_requests() const {
    return !granted.requests.empty() ? granted.requests : !enforced.empty() ? enforced : wanted.requests;
  }
  const ResourceList& granted_limits() const { return granted.limits.empty() ? wanted.limits : granted.limits; }

  Resources wanted;       // the spec
  Resources granted;      // the status, which is empty until the kubelet reports it
  ResourceList enforced;  // the requests that the runtime has
};

struct Container : PodContainer, Amounts {};

inline const ResourceList& wanted_requests(const Container& container) { return container.wanted.requests; }
inline const ResourceList& wanted_limits(const Container& container) { return container.wanted.limits; }

struct Pod {
  // Missing requests are filled in from the limits, as the API server does.
  static Result<Pod> parse(v1::Pod object);
  // Points into `object`, which must outlive it.
  static Result<Pod> view(const v1::Pod& object);

  const v1::PodSpec& spec() const { return object->spec(); }
  const v1::ObjectMeta& metadata() const { return object->metadata(); }

  std::shared_ptr<const v1::Pod> object;
  std::vector<Container> containers;
  Amounts pod_level;
  ResourceList overhead;
  ResourceList size_limits;  // of emptyDirs, by the volume's name
};

const v1::Condition* find_condition(const google::protobuf::RepeatedPtrField<v1::Condition>& conditions,
                                    std::string_view type);
bool condition_holds(const google::protobuf::RepeatedPtrField<v1::Condition>& conditions, std::string_view type);

}  // namespace headroom

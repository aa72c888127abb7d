// A cluster, as the commands about it need it. Compact: it may hold 150,000 pods.
#pragma once

#include <deque>
#include <unordered_map>

#include "base/instant.h"
#include "model/footprint.h"
#include "model/namespace_limits.h"
#include "model/node_capacity.h"
#include "model/runtime_class.h"
#include "model/verdict.h"
#include "model/vm.h"
#include "model/volumes.h"

namespace headroom {

struct StoredPod;

struct PodGroup;

// A pod that waits for its victims or its binding. It holds its place against pods of no higher priority.
struct NominatedPod {
  bool holds_against(const v1::Pod& other) const {
    return priority >= priority_of(other) && uid != other.metadata().uid();
  }

  std::string name;
  std::string uid;
  int priority = 0;
  ResourceList requests;
  std::vector<HostPort> ports;
  const PodGroup* group = nullptr;
};

// A node and the pods that are bound to it.
struct ClusterNode {
  const v1::Node& object() const { return *node->object; }

  std::string name;
  std::optional<Node> node;  // absent where pods name a Node that was not read
  Known<ResourceList> requested = ResourceList();
  std::vector<HostPort> ports;
  std::vector<const StoredPod*> pods;
  std::vector<std::pair<const StoredPod*, Footprint>> footprints;  // of those that take more than the scheduler counts
  std::vector<NominatedPod> nominated;
  std::vector<std::pair<std::string, std::string>> claims;  // of its pods, with their namespaces
  std::map<std::string, std::int64_t> attach_limits;        // by CSI driver
  std::vector<Attachment> attached;                         // by its VolumeAttachments
  std::string claims_cpus;  // a pod whose resource claim takes CPUs or memory that its requests do not show
  ResourceList used;        // by the metrics API
  bool in_maintenance = false;
  bool has_all_pods = false;  // although the cluster has `missing_pods`
};

// Pods that no affinity term, spread constraint or budget can tell apart.
struct PodGroup {
  v1::Pod sample;  // only the namespace, the labels and the required anti-affinity
  std::vector<const StoredPod*> members;
};

// A pod that has not finished, or that waits to be deleted.
struct StoredPod {
  v1::Pod object() const;

  std::string bytes;
  const ClusterNode* cluster_node = nullptr;  // null until it is scheduled
  const PodGroup* group = nullptr;            // null once it has finished
  int priority = 0;
  bool terminating = false;
  bool ready = false;
};

struct Namespace {
  StringMap labels;         // empty unless the object was read
  StringMap node_selector;  // that admission gives to each new pod
  std::vector<const PodGroup*> groups;
  std::vector<Limits> limits;
  std::vector<internal::v1::DisruptionBudget> budgets;
  std::map<std::string, Claim> claims;
  std::multimap<std::string, const StoredPod*> claim_users;  // those that have a node
  bool has_application_quota = false;
};

struct Longhorn {
  struct Replica {
    std::string node;
    bool was_healthy = false;
    bool failed = false;
    bool stopped = false;
  };

  bool runs = false;
  std::string drain_policy;
  std::map<std::string, std::vector<Replica>> volumes;
};

struct PriorityClass {
  int value = 0;
  std::string preemption_policy;
};

class Cluster {
 public:
  Cluster() = default;
  // A Cluster points into itself.
  Cluster(const Cluster&) = delete;
  Cluster& operator=(const Cluster&) = delete;

  ClusterNode& cluster_node(const std::string& name);
  void add_node(Node node);
  void add_pod(const v1::Pod& pod);

  // The nodes whose Node was read, in the order of reading.
  const std::vector<const ClusterNode*>& nodes() const { return nodes_; }
  // Null unless its Node was read.
  const ClusterNode* find_node(const std::string& name) const;
  // An empty one where nothing of it was read.
  const Namespace& ns(std::string_view name) const;
  // The groups whose anti-affinity looks into other namespaces.
  const std::vector<const PodGroup*>& far_reaching() const { return far_reaching_; }
  // Whether it was listed, or the file has one of them.
  bool has_read(std::string_view resource) const { return read.contains(resource); }
  // What the lack of that resource, which was not read, does to a verdict that needs it.
  Caveat lacks(std::string_view resource) const;
  // Adds that, if the resource could not be listed.
  void note_unlisted(std::string_view resource, Caveats& caveats) const;
  int lowest_priority() const { return lowest_priority_; }
  // The virt-launcher pods of the VM with that "namespace/name".
  std::vector<const StoredPod*> launchers_of(const std::string& vm) const;

  std::map<std::string, Namespace, std::less<>> namespaces;
  std::vector<Quota> quotas;
  std::map<std::string, PersistentVolume> volumes;
  std::map<std::string, StorageClass> storage_classes;
  std::map<std::string, RuntimeClass> runtime_classes;
  std::map<std::string, PriorityClass> priority_classes;
  std::string default_priority_class;
  std::set<std::string> device_class_resources;       // the extended resources that DeviceClasses serve
  std::map<std::string, Vm> vms;                      // by "namespace/name"
  std::map<std::string, std::string> run_strategies;  // of VirtualMachines, likewise
  std::vector<internal::v1::MigrationPolicy> migration_policies;
  KubeVirt kubevirt;
  Longhorn longhorn;
  // The sizes of the containers of ReplicaSets and StatefulSets, by "kind/namespace/name" and then by name.
  std::map<std::string, std::map<std::string, Resources>> templates;
  bool has_resized_pods = false;
  bool declares_features = false;  // the scheduler is new enough to check a Node's declaredFeatures

  std::optional<Instant> time;
  enum class Origin { kFile, kBundle, kServer } origin = Origin::kFile;
  std::set<std::string, std::less<>> read;
  std::vector<std::string> unreadable;                       // why a list that every answer needs could not be read
  std::map<std::string, std::string, std::less<>> unlisted;  // the same for other resources, by their name
  std::optional<std::string> missing_pods;                   // why the list of pods is partial
  std::vector<std::string> notes;                            // all that a support bundle lacks

 private:
  PodGroup& group_of(const v1::Pod& pod);

  std::unordered_map<std::string, ClusterNode> by_name_;
  std::unordered_map<std::string, PodGroup> groups_;
  std::deque<StoredPod> pods_;
  std::vector<const ClusterNode*> nodes_;
  std::vector<const PodGroup*> far_reaching_;
  std::multimap<std::string, const StoredPod*> launchers_;
  int lowest_priority_ = std::numeric_limits<int>::max();
};

// An ephemeral volume's is named after the pod. Empty for a volume that has none.
std::string claim_name_of(const v1::Pod& pod, const v1::Volume& volume);

// "namespace/name" of the VM that a launcher pod runs.
std::string vm_name_of(const v1::Pod& launcher);

}  // namespace headroom

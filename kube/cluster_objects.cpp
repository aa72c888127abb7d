#include "kube/cluster_objects.h"

#include "base/text.h"
#include "kube/objects.h"
#include "kube/vm_manifest.h"

namespace headroom {
namespace {

std::string name_in(const Json& object) { return object["metadata"]["name"].text(); }

std::string namespace_in(const Json& object) {
  const std::string name = object["metadata"]["namespace"].text();
  return name.empty() ? "default" : name;
}

Status add_node(const Json& object, Cluster& cluster) {
  auto node = decode_node(object);
  if (!node) return node.error();
  cluster.add_node(*Node::parse(*std::move(node)));
  return {};
}

Status add_pod(const Json& object, Cluster& cluster) {
  with_scratch_pod([&](v1::Pod& pod) {
    decode_listed_pod(object, pod);
    cluster.add_pod(pod);
  });
  return {};
}

Status add_namespace(const Json& object, Cluster& cluster) {
  v1::ObjectMeta metadata;
  HEADROOM_TRY(object["metadata"].decode(metadata));
  Namespace& ns = cluster.namespaces[metadata.name()];
  ns.labels = metadata.labels();
  ns.labels["kubernetes.io/metadata.name"] = metadata.name();
  for (const std::string_view key : {"openshift.io/node-selector", "scheduler.alpha.kubernetes.io/node-selector"}) {
    for (const std::string_view pair : split(lookup(metadata.annotations(), key), ',')) {
      if (const auto [label, value] = split_once(pair, '='); !label.empty())
        ns.node_selector[std::string(trim(label))] = trim(value);
    }
  }
  return {};
}

template <class Message>
Status add_quota(const Json& object, Cluster& cluster) {
  Message message;
  HEADROOM_TRY(object.decode(message));
  return Quota::parse(message).to(cluster.quotas.emplace_back());
}

Status add_limit_range(const Json& object, Cluster& cluster) {
  internal::v1::LimitRange range;
  HEADROOM_TRY(object.decode(range));
  const auto items = Limits::parse(range);
  if (!items) return items.error();
  std::ranges::copy(*items, std::back_inserter(cluster.namespaces[namespace_in(object)].limits));
  return {};
}

Status add_budget(const Json& object, Cluster& cluster) {
  return object.decode(cluster.namespaces[namespace_in(object)].budgets.emplace_back());
}

Status add_claim(const Json& object, Cluster& cluster) {
  cluster.namespaces[namespace_in(object)].claims[name_in(object)] = decode_claim(object["spec"]);
  return {};
}

// Each in-tree plugin has been migrated to a CSI driver, and counts against that driver's limit.
struct InTreePlugin {
  const char* field;
  std::string_view provisioner;
  const char* driver;
};

constexpr auto kInTreePlugins = std::to_array<InTreePlugin>({
    {"awsElasticBlockStore", "kubernetes.io/aws-ebs", "ebs.csi.aws.com"},
    {"gcePersistentDisk", "kubernetes.io/gce-pd", "pd.csi.storage.gke.io"},
    {"azureDisk", "kubernetes.io/azure-disk", "disk.csi.azure.com"},
    {"cinder", "kubernetes.io/cinder", "cinder.csi.openstack.org"},
    {"portworxVolume", "kubernetes.io/portworx-volume", "pxd.portworx.com"},
});

// A Node passes if it has no zone or region label at all. Otherwise it needs each of the volume's, for which the
// current name serves in place of the beta one.
std::optional<v1::Affinity::NodeSelector> zones_by_labels(const Json& labels) {
  constexpr std::array<std::string_view, 4> kKeys{"topology.kubernetes.io/zone", "topology.kubernetes.io/region",
                                                  "failure-domain.beta.kubernetes.io/zone",
                                                  "failure-domain.beta.kubernetes.io/region"};
  const auto require = [](v1::Affinity::NodeTerm& term, std::string_view key, const char* op,
                          const std::string& values = "") {
    v1::Requirement& rule = *term.add_match_expressions();
    rule.set_key(std::string(key));
    rule.set_operator_(op);
    for (const std::string spaced = replace_all(values, "__", " ");
         const std::string_view value : split_whitespace(spaced))
      rule.add_values(std::string(value));
  };
  v1::Affinity::NodeSelector selector;
  auto& terms = *selector.mutable_node_selector_terms();
  terms.Add();
  for (std::size_t index = 0; index < kKeys.size(); ++index) {
    const std::string values = labels[kKeys.at(index)].text();
    for (int term = values.empty() ? 0 : terms.size(); term-- > 0;) {
      if (index >= 2) {
        v1::Affinity::NodeTerm renamed = terms[term];
        require(renamed, kKeys.at(index), "DoesNotExist");
        require(renamed, kKeys.at(index - 2), "In", values);
        terms.Add(std::move(renamed));
      }
      require(terms[term], kKeys.at(index), "In", values);
    }
  }
  if (terms[0].match_expressions().empty()) return std::nullopt;
  v1::Affinity::NodeTerm& unlabelled = *terms.Add();
  for (const std::string_view key : kKeys) require(unlabelled, key, "DoesNotExist");
  return selector;
}

Status add_volume(const Json& object, Cluster& cluster) {
  PersistentVolume& volume = cluster.volumes[name_in(object)];
  const Json spec = object["spec"];
  volume.driver = spec["csi"]["driver"].text();
  for (const InTreePlugin& each : kInTreePlugins) {
    if (volume.driver.empty() && !spec[each.field].is_null()) volume.driver = each.driver;
  }
  if (const Json labels = object["metadata"]["labels"]; !labels.is_null()) volume.zones = zones_by_labels(labels);
  const Json required = spec["nodeAffinity"]["required"];
  return required.is_null() ? Status() : required.decode(volume.affinity.emplace());
}

Status add_attachment(const Json& object, Cluster& cluster) {
  const Json spec = object["spec"];
  if (const std::string volume = spec["source"]["persistentVolumeName"].text(); !volume.empty())
    cluster.cluster_node(spec["nodeName"].text()).attached.emplace_back(spec["attacher"].text(), volume);
  return {};
}

Status add_node_metrics(const Json& object, Cluster& cluster) {
  for (const auto& [resource, amount] : object["usage"].members()) {
    if (const auto used = parse_amount(resource, amount.text()))
      cluster.cluster_node(name_in(object)).used.set(resource, *used);
  }
  return {};
}

Status add_storage_class(const Json& object, Cluster& cluster) {
  StorageClass& added = cluster.storage_classes[name_in(object)];
  added = {object["provisioner"].text(), object["volumeBindingMode"].text() == "WaitForFirstConsumer",
           object["metadata"]["annotations"]["storageclass.kubernetes.io/is-default-class"].text() == "true"};
  if (const auto* plugin = std::ranges::find(kInTreePlugins, added.provisioner, &InTreePlugin::provisioner);
      plugin != kInTreePlugins.end())
    added.provisioner = plugin->driver;
  for (const Json& topology : object["allowedTopologies"].items()) {
    if (!added.allowed_topologies) added.allowed_topologies.emplace();
    v1::Affinity::NodeTerm& term = *added.allowed_topologies->add_node_selector_terms();
    for (const Json& expression : topology["matchLabelExpressions"].items()) {
      term.add_match_expressions()->set_operator_("In");
      HEADROOM_TRY(expression.decode(*term.mutable_match_expressions()->rbegin()));
    }
  }
  return {};
}

Status add_attach_limits(const Json& object, Cluster& cluster) {
  for (const Json& driver : object["spec"]["drivers"].items()) {
    if (const auto count = parse_int(driver["allocatable"]["count"].text()))
      cluster.cluster_node(name_in(object)).attach_limits[driver["name"].text()] = *count;
  }
  return {};
}

Status add_runtime_class(const Json& object, Cluster& cluster) {
  return decode_runtime_class(object).to(cluster.runtime_classes[name_in(object)]);
}

Status add_priority_class(const Json& object, Cluster& cluster) {
  const auto value = static_cast<int>(parse_int(object["value"].text()).value_or(0));
  cluster.priority_classes[name_in(object)] = {value, object["preemptionPolicy"].text()};
  if (object["globalDefault"].text() == "true") cluster.default_priority_class = name_in(object);
  return {};
}

Status add_device_class(const Json& object, Cluster& cluster) {
  cluster.device_class_resources.insert(object["spec"]["extendedResourceName"].text());
  return {};
}

Status add_maintenance(const Json& object, Cluster& cluster) {
  cluster.cluster_node(object["spec"]["nodeName"].text()).in_maintenance = true;
  return {};
}

Status add_vm(const Json& object, Cluster& cluster) {
  return decode_vm(object).to(cluster.vms[namespace_in(object) + "/" + name_in(object)]);
}

Status add_run_strategy(const Json& object, Cluster& cluster) {
  const Json running = object["spec"]["running"];
  cluster.run_strategies[namespace_in(object) + "/" + name_in(object)] = running.is_null()
                                                                             ? object["spec"]["runStrategy"].text()
                                                                         : running.text() == "true" ? "Always"
                                                                                                    : "Halted";
  return {};
}

Status add_kubevirt(const Json& object, Cluster& cluster) {
  return add_to_kubevirt("KubeVirt", object, namespace_in(object), cluster.kubevirt);
}

// The items of a custom resource's list state their own kind.
Status add_for_vms(const Json& object, Cluster& cluster) {
  return add_to_kubevirt(object["kind"].view(), object, namespace_in(object), cluster.kubevirt);
}

Status read_size(const Json& resources, Resources& size) {
  v1::Resources stated;
  if (!resources.is_null()) HEADROOM_TRY(resources.decode(stated));
  HEADROOM_TRY(size.requests.read("requests", stated.requests()));
  HEADROOM_TRY(size.limits.read("limits", stated.limits()));
  size.requests.fill(size.limits);
  return {};
}

Status add_template(const char* kind, const Json& object, Cluster& cluster) {
  if (object["spec"]["replicas"].text() == "0") return {};
  auto& sizes = cluster.templates[fmt::format("{}/{}/{}", kind, namespace_in(object), name_in(object))];
  const Json spec = object["spec"]["template"]["spec"];
  HEADROOM_TRY(read_size(spec["resources"], sizes[""]));
  for (const char* list : {"initContainers", "containers"}) {
    for (const Json& each : spec[list].items()) HEADROOM_TRY(read_size(each["resources"], sizes[each["name"].text()]));
  }
  return {};
}

Status add_job(const Json& object, Cluster& cluster) { return add_template("Job", object, cluster); }
Status add_replica_set(const Json& object, Cluster& cluster) { return add_template("ReplicaSet", object, cluster); }
Status add_stateful_set(const Json& object, Cluster& cluster) { return add_template("StatefulSet", object, cluster); }

bool is_longhorns(const Json& object) { return object["apiVersion"].view().starts_with("longhorn.io/"); }

Status add_longhorn_setting(const Json& object, Cluster& cluster) {
  if (is_longhorns(object) && name_in(object) == "node-drain-policy")
    cluster.longhorn.drain_policy = object["value"].text();
  return {};
}

Status add_longhorn_replica(const Json& object, Cluster& cluster) {
  if (!is_longhorns(object)) return {};
  const Json spec = object["spec"];
  cluster.longhorn.volumes[spec["volumeName"].text()].push_back(
      {.node = spec["nodeID"].text(),
       .was_healthy = !spec["healthyAt"].text().empty(),
       .failed = !spec["failedAt"].text().empty(),
       .stopped = spec["desireState"].text() == "stopped" && object["status"]["currentState"].text() == "stopped"});
  return {};
}

Status add_migration_policy(const Json& object, Cluster& cluster) {
  return object.decode(cluster.migration_policies.emplace_back());
}

Status add_application_quota(const Json& object, Cluster& cluster) {
  cluster.namespaces[namespace_in(object)].has_application_quota = true;
  return {};
}

bool always(const Cluster& /*cluster*/) { return true; }
bool never(const Cluster& /*cluster*/) { return false; }
bool with_vms(const Cluster& cluster) { return !cluster.vms.empty(); }
bool with_resizes(const Cluster& cluster) { return cluster.has_resized_pods; }
bool with_longhorn(const Cluster& cluster) { return cluster.longhorn.runs; }

constexpr const char* kInstancetypePath = "/apis/instancetype.kubevirt.io/v1beta1";
constexpr const char* kLonghornPath = "/apis/longhorn.io/v1beta2";
constexpr const char* kCorePath = "/api/v1";
constexpr const char* kStoragePath = "/apis/storage.k8s.io/v1";
constexpr const char* kKubeVirtPath = "/apis/kubevirt.io/v1";
constexpr auto kClusterKinds = std::to_array<ClusterKind>({
    {"Node", kCorePath, "nodes", Reach::kNodes, true, always, add_node},
    {"Pod", kCorePath, "pods", Reach::kNodesAndPods, true, always, add_pod},
    {"NodeMetrics", "/apis/metrics.k8s.io/v1beta1", "nodes", Reach::kNodesAndPods, false, never, add_node_metrics},
    {"Namespace", kCorePath, "namespaces", Reach::kPlacement, false, always, add_namespace},
    {"PersistentVolumeClaim", kCorePath, "persistentvolumeclaims", Reach::kPlacement, false, always, add_claim},
    {"PersistentVolume", kCorePath, "persistentvolumes", Reach::kPlacement, false, always, add_volume},
    {"StorageClass", kStoragePath, "storageclasses", Reach::kPlacement, false, always, add_storage_class},
    {"CSINode", kStoragePath, "csinodes", Reach::kPlacement, false, always, add_attach_limits},
    {"VolumeAttachment", kStoragePath, "volumeattachments", Reach::kPlacement, false, always, add_attachment},
    {"RuntimeClass", "/apis/node.k8s.io/v1", "runtimeclasses", Reach::kPlacement, false, always, add_runtime_class},
    {"PriorityClass", "/apis/scheduling.k8s.io/v1", "priorityclasses", Reach::kPlacement, false, always,
     add_priority_class},
    {"DeviceClass", "/apis/resource.k8s.io/v1", "deviceclasses", Reach::kPlacement, false, always, add_device_class},
    {"LimitRange", kCorePath, "limitranges", Reach::kPlacement, true, always, add_limit_range},
    {"NodeMaintenance", "/apis/nodemaintenance.medik8s.io/v1beta1", "nodemaintenances", Reach::kPlacement, false,
     always, add_maintenance},
    {"NodeMaintenance", "/apis/nodemaintenance.kubevirt.io/v1beta1", "nodemaintenances", Reach::kPlacement, false,
     always, add_maintenance},
    {"ResourceQuota", kCorePath, "resourcequotas", Reach::kQuotas, true, always,
     add_quota<internal::v1::ResourceQuota>},
    {"PodDisruptionBudget", "/apis/policy/v1", "poddisruptionbudgets", Reach::kPlacement, true, always, add_budget},
    {"VirtualMachineInstance", kKubeVirtPath, "virtualmachineinstances", Reach::kDrain, true, always, add_vm},
    {"KubeVirt", kKubeVirtPath, "kubevirts", Reach::kVms, true, always, add_kubevirt},
    {"VirtualMachineInstancetype", kInstancetypePath, "virtualmachineinstancetypes", Reach::kVms, false, never,
     add_for_vms},
    {"VirtualMachineClusterInstancetype", kInstancetypePath, "virtualmachineclusterinstancetypes", Reach::kVms, false,
     never, add_for_vms},
    {"VirtualMachinePreference", kInstancetypePath, "virtualmachinepreferences", Reach::kVms, false, never,
     add_for_vms},
    {"VirtualMachineClusterPreference", kInstancetypePath, "virtualmachineclusterpreferences", Reach::kVms, false,
     never, add_for_vms},
    {"NetworkAttachmentDefinition", "/apis/k8s.cni.cncf.io/v1", "network-attachment-definitions", Reach::kVms, false,
     never, add_for_vms},
    {"ReplicaSet", "/apis/apps/v1", "replicasets", Reach::kDrain, false, with_resizes, add_replica_set},
    {"StatefulSet", "/apis/apps/v1", "statefulsets", Reach::kDrain, false, with_resizes, add_stateful_set},
    {"Job", "/apis/batch/v1", "jobs", Reach::kDrain, false, with_resizes, add_job},
    {"Setting", kLonghornPath, "settings", Reach::kDrain, false, with_longhorn, add_longhorn_setting},
    {"Replica", kLonghornPath, "replicas", Reach::kDrain, false, with_longhorn, add_longhorn_replica},
    {"VirtualMachine", kKubeVirtPath, "virtualmachines", Reach::kDrain, false, with_vms, add_run_strategy},
    {"MigrationPolicy", "/apis/migrations.kubevirt.io/v1alpha1", "migrationpolicies", Reach::kDrain, false, with_vms,
     add_migration_policy},
    {"ClusterResourceQuota", "/apis/quota.openshift.io/v1", "clusterresourcequotas", Reach::kDrain, false, with_vms,
     add_quota<internal::v1::ClusterResourceQuota>},
    {"ApplicationAwareResourceQuota", "/apis/aaq.kubevirt.io/v1alpha1", "applicationawareresourcequotas", Reach::kDrain,
     false, with_vms, add_application_quota},
});

}  // namespace

std::span<const ClusterKind> cluster_kinds() { return kClusterKinds; }

Status check_kind(std::string_view kind, std::string_view api_version) {
  static const std::vector<std::string_view> kKinds = [] {
    std::vector<std::string_view> kinds{"Deployment",
                                        "DaemonSet",
                                        "CronJob",
                                        "ReplicationController",
                                        "HorizontalPodAutoscaler",
                                        "VirtualMachinePool",
                                        "VirtualMachineInstanceReplicaSet",
                                        "ControllerRevision"};
    for (const ClusterKind& each : kClusterKinds) kinds.push_back(each.kind);
    return kinds;
  }();
  const std::string_view group = contains(api_version, "/") ? split_once(api_version, '/').first : "";
  if (std::ranges::count(kKinds, kind) > 0 ||
      (contains(group, ".") && !group.ends_with(".k8s.io") && !group.ends_with("kubevirt.io")))
    return {};
  if (const std::string_view meant = likely_spelling(kind, kKinds);
      !meant.empty() && meant != "Setting" && meant != "Replica")
    return failure("there is no kind {}; did you mean {}?", in_quotes(kind), meant);
  return group == "apps" || group == "batch" ? failure("the group {} has no kind {}", group, in_quotes(kind))
                                             : Status();
}

Status add_to_cluster(std::string_view kind, const Json& object, Cluster& cluster) {
  // Other groups have kinds of the same names, such as Longhorn's and OpenShift's Node.
  const std::string_view version = object["apiVersion"].view();
  const std::string group = contains(version, "/") ? fmt::format("/apis/{}/", split_once(version, '/').first) : "";
  const auto* known = std::ranges::find_if(kClusterKinds, [&](const ClusterKind& each) {
    return each.kind == kind && std::string_view(each.group_path).starts_with(group);
  });
  if (known == kClusterKinds.end() && !kind.empty()) return check_kind(kind, version);
  Status added = kind.empty() ? failure("it has no kind") : known->add(object, cluster);
  if (added && kind != "NodeMetrics" && !cluster.has_read(known->resource)) cluster.read.emplace(known->resource);
  if (added || kind == "Node") return added;
  return added.within(fmt::format("{} {}", kind.empty() ? "object" : kind, in_quotes(name_in(object))));
}

}  // namespace headroom

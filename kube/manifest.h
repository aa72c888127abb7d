// The pod that a user's manifest describes. Pure.
#pragma once

#include "kube/objects.h"
#include "model/cluster.h"
#include "model/rollout.h"

namespace headroom {

struct Manifest {
  std::string kind;
  std::string name;
  std::optional<int> replicas;       // how many run at once, where it says
  Pod pod;                           // without a status
  std::vector<std::string> caveats;  // what in it is an estimate, or was left out
  ResourceList injected;             // the part of its requests that a webhook will add
  RolloutStrategy strategy;
  bool is_part = false;  // it is one of a custom resource's templates
  // What the file brings along for it, and a cluster may not have yet.
  std::map<std::string, Claim> claims;
  std::map<std::string, RuntimeClass> runtime_classes;
};

// Where it would be applied.
struct Destination {
  const Cluster* cluster = nullptr;  // for KubeVirt's objects, beside those that the file brings along
  std::string ns;                    // for objects that name no namespace
  bool overrides_namespace = false;
};

using Objects = std::vector<std::pair<std::string, Json>>;  // with their kinds
Status add_objects(std::string_view text, Objects& objects);

// One for each workload among the objects.
Result<std::vector<Manifest>> read_manifests(const Objects& objects, const Destination& to);
// The pod templates of the workloads that have one, by "kind/name".
std::multimap<std::string, Json> templates_in(const Objects& objects);
// The objects that are no workload to Headroom, though an operator may make pods of them.
struct CustomResources {
  std::vector<std::string> with_pods;  // they name containers, replicas or requests
  std::set<std::string> other_kinds;
};
CustomResources custom_resources_in(const Objects& objects);
// Applies the objects' Namespaces, quotas, LimitRanges and classes, which replace those of the same names.
Status apply_policies(const Objects& objects, const Destination& to, Cluster& cluster);

// The only one: a Pod, a workload's template, or a VM's virt-launcher pod. Other kinds of object beside it are passed
// over. A field under `spec` that is misspelt, misplaced or of the wrong type is refused.
Result<Manifest> read_manifest(std::string_view text, const Destination& to = {});
Result<Manifest> read_manifest(const std::string& kind, const Json& object, const Destination& to);
// Whether that stored pod has all that the template says, so that applying the manifest would leave it running.
bool has_template(const Json& pod, const Json& pod_template);
// Adds the claims and RuntimeClasses that the cluster lacks.
void bring_along(const Manifest& manifest, Cluster& cluster);

}  // namespace headroom

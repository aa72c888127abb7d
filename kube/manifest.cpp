#include "kube/manifest.h"

#include <map>
#include <set>

#include "base/document/writer.h"
#include "base/text.h"
#include "kube/cluster_objects.h"
#include "kube/pod_sets.h"
#include "kube/schema.h"
#include "kube/vm_manifest.h"
#include "kubevirt/launcher.h"
#include "model/names.h"
#include "model/requests.h"

namespace headroom {
namespace {

Status check_resource_names(const Amounts& amounts) {
  for (const auto& [resource, request] : amounts.wanted.requests) {
    const bool native = resource == kCpu || resource == kMemory || resource == kEphemeralStorage ||
                        (is_hugepages(resource) && Quantity::parse(split_once(resource, '-').second));
    if (!native && !contains(resource, "/")) {
      return failure("{} is no resource: use cpu, memory, ephemeral-storage, hugepages-SIZE or DOMAIN/NAME",
                     in_quotes(resource));
    }
    if (amounts.wanted.limits.has(resource) && request > amounts.wanted.limits[resource])
      return failure("its {} request is above its limit", printable(resource));
  }
  return {};
}

Status check_pod_level(const Pod& pod) {
  const auto& [requests, limits] = pod.pod_level.wanted;
  for (const auto& [resource, total] : peak_of(pod.containers, wanted_requests)) {
    if (requests.has(resource) && requests[resource] < total)
      return failure("its {} request is below the {} of its containers", printable(resource), total.str());
  }
  for (const Container& container : pod.containers) {
    for (const auto& [resource, limit] : limits) {
      if (container.wanted.limits[resource] > limit)
        return failure("its {} limit is below that of container {}", printable(resource), in_quotes(container.name()));
    }
  }
  return {};
}

// What the API server refuses in a new pod, as far as it bears on a fit.
Status check_new_pod(const Pod& pod) {
  if (pod.spec().containers().empty()) return failure("the pod has no containers");
  std::set<std::string> names;
  for (const Container& container : pod.containers) {
    if (!names.insert(container.name()).second)
      return failure("two containers are named {}", in_quotes(container.name()));
    HEADROOM_TRY(check_resource_names(container).within("container " + in_quotes(container.name())));
    if (const std::string& policy = container.spec->restart_policy();
        !policy.empty() && policy != "Always" && policy != "Never" && policy != "OnFailure") {
      return failure("container {}: its restartPolicy {} is not Always, Never or OnFailure",
                     in_quotes(container.name()), in_quotes(policy));
    }
  }
  if (const StringMap& notes = pod.metadata().annotations(); has_key(notes, kWritesAnnotation))
    HEADROOM_TRY(parse_amount(kWritesAnnotation, lookup(notes, kWritesAnnotation)));
  HEADROOM_TRY(check_resource_names(pod.pod_level).within("spec.resources"));
  return check_pod_level(pod).within("spec.resources");
}

// What the other objects of the files give to a workload.
struct Surroundings {
  KubeVirt kubevirt;
  std::map<std::string, Claim> claims;
  std::map<std::string, RuntimeClass> runtime_classes;
  std::map<std::string, Json> autoscalers;  // by their target's "kind/namespace/name"
};

Claim claim_to_come(const Json& spec) {
  Claim claim = decode_claim(spec);
  claim.stored = false;
  return claim;
}

void add_claims(const std::string& kind, const Json& object, Surroundings& around) {
  const std::string name = object["metadata"]["name"].text();
  if (kind == "PersistentVolumeClaim") around.claims[name] = claim_to_come(object["spec"]);
  if (kind == "DataVolume") around.claims[name] = claim_to_come(object["spec"]["storage"]);
  for (const Json& each : virtual_machine_spec(kind, object)["dataVolumeTemplates"].items())
    around.claims[each["metadata"]["name"].text()] =
        claim_to_come(each["spec"][each["spec"]["pvc"].is_null() ? "storage" : "pvc"]);
}

// A new workload's revision is like no other's.
void add_controller_labels(const std::string& kind, v1::ObjectMeta& pod) {
  StringMap& labels = *pod.mutable_labels();
  if (kind == "Job" || kind == "CronJob")
    labels.insert({{"job-name", pod.name()}, {"batch.kubernetes.io/job-name", pod.name()}});
  if (kind == "Deployment") labels.insert({"pod-template-hash", pod.name() + "-new"});
  if (kind == "StatefulSet" || kind == "DaemonSet") labels.insert({"controller-revision-hash", pod.name() + "-new"});
}

Result<v1::Pod> pod_of_workload(const Json& object, const Json& pod_template) {
  constexpr std::size_t kMostValues = 30'000;
  v1::Pod pod;
  HEADROOM_TRY(decode_pod(pod_template, kMostValues).to(pod));
  // Each replica gets a claim of its own, as from an ephemeral volume.
  for (const Json& each : object["spec"]["volumeClaimTemplates"].items()) {
    v1::Volume& volume = *pod.mutable_spec()->add_volumes();
    volume.set_name(each["metadata"]["name"].text());
    HEADROOM_TRY(each.decode(*volume.mutable_ephemeral()->mutable_volume_claim_template()));
  }
  const Json metadata = object["metadata"];
  pod.mutable_metadata()->set_name(metadata[metadata["name"].is_null() ? "generateName" : "name"].text());
  pod.clear_status();
  return pod;
}

std::string space_of(const Json& object, const Destination& to) {
  const std::string own = object["metadata"]["namespace"].text();
  return own.empty() || to.overrides_namespace ? to.ns : own;
}

RolloutStrategy strategy_of(const std::string& kind, const Json& spec) {
  const Json strategy = spec[kind == "Deployment" ? "strategy" : "updateStrategy"];
  const auto stated = [&](const char* field, const char* otherwise) {
    const Json value = strategy["rollingUpdate"][field];
    return value.is_null() ? otherwise : value.text();
  };
  if (strategy["type"].view() == "Recreate") return {};
  if (kind == "Deployment") return {stated("maxUnavailable", "25%"), stated("maxSurge", "25%")};
  if (kind == "DaemonSet" || kind == "StatefulSet") return {stated("maxUnavailable", "1"), stated("maxSurge", "0")};
  return {};
}

Result<std::optional<int>> replicas_in(const std::string& kind, const Json& object, const Surroundings& around,
                                       const Destination& to) {
  const Json spec = kind == "CronJob" ? object["spec"]["jobTemplate"]["spec"] : object["spec"];
  if (spec["running"].text() == "false" || spec["runStrategy"].text() == "Halted") return std::optional(0);
  if (kind == "Job" || kind == "CronJob") {
    auto parallelism = count_in(spec["parallelism"], "parallelism");
    const auto completions = count_in(spec["completions"], "completions");
    HEADROOM_TRY(completions);
    if (!parallelism || !*parallelism || !*completions) return parallelism;
    return std::min(*parallelism, *completions);
  }
  auto replicas = count_in(spec["replicas"], "replicas");
  if (!replicas || *replicas == 0) return replicas;
  // An autoscaler raises them to its minimum at once.
  const auto autoscaler =
      around.autoscalers.find(fmt::format("{}/{}/{}", kind, space_of(object, to), object["metadata"]["name"].text()));
  if (autoscaler == around.autoscalers.end()) return replicas;
  const auto least = count_in(autoscaler->second["spec"]["minReplicas"], "minReplicas");
  HEADROOM_TRY(least);
  return std::max(*replicas, *least);
}

Result<Manifest> read_workload(const std::string& kind, const Json& object, const PodSet& set,
                               const Surroundings& around, const Destination& to) {
  const KubeVirt& kubevirt = around.kubevirt;
  Manifest manifest{.name = object["metadata"]["name"].text(),
                    .replicas = set.replicas,
                    .strategy = strategy_of(kind, object["spec"]),
                    .is_part = !set.part.empty()};
  v1::Pod pod;
  if (describes_vm(kind)) {
    const auto vm = vm_from_manifest(kind, object, space_of(object, to), kubevirt);
    if (!vm) return vm.error();
    pod = render_launcher(*vm, kubevirt);
    if (to.cluster != nullptr) set_automatic_limits(pod, *vm, kubevirt, *to.cluster);
    manifest.injected = injected_requests(*vm, kubevirt);
    std::ranges::move(launcher_caveats(*vm, kubevirt), std::back_inserter(manifest.caveats));
    if (!virtual_machine_spec(kind, object)["instancetype"]["revisionName"].is_null() ||
        !object["status"]["instancetypeRef"]["controllerRevisionRef"].is_null())
      manifest.caveats.emplace_back("the revision of its instancetype that the VM is pinned to: today's is used");
  } else {
    HEADROOM_TRY(pod_of_workload(object, set.pod_template).to(pod));
    if (manifest.is_part) pod.mutable_metadata()->mutable_name()->append("-" + set.part);
    pod.mutable_metadata()->set_namespace_(space_of(object, to));
    add_controller_labels(kind, *pod.mutable_metadata());
  }
  if (const auto own = around.runtime_classes.find(pod.spec().runtime_class_name());
      own != around.runtime_classes.end())
    apply_runtime_class(manifest.runtime_classes.insert(*own).first->second, pod);
  for (const v1::Volume& volume : pod.spec().volumes()) {
    if (const auto own = around.claims.find(claim_name_of(pod, volume)); own != around.claims.end())
      manifest.claims.insert(*own);
  }
  HEADROOM_TRY(Pod::parse(std::move(pod)).to(manifest.pod));
  HEADROOM_TRY(check_new_pod(manifest.pod));
  manifest.kind = kind.empty() ? "Pod" : kind;
  if (!manifest.is_part) HEADROOM_TRY(replicas_in(kind, object, around, to).to(manifest.replicas));
  return manifest;
}

Status add_surrounding(const std::string& kind, const Json& object, const Destination& to, Surroundings& around) {
  add_claims(kind, object, around);
  const std::string ns = space_of(object, to);
  if (const Json target = object["spec"]["scaleTargetRef"]; kind == "HorizontalPodAutoscaler")
    around.autoscalers.emplace(fmt::format("{}/{}/{}", target["kind"].text(), ns, target["name"].text()), object);
  if (kind == "RuntimeClass")
    HEADROOM_TRY(decode_runtime_class(object).to(around.runtime_classes[object["metadata"]["name"].text()]));
  return add_to_kubevirt(kind, object, ns.empty() ? "default" : ns, around.kubevirt);
}

// The API server adds defaults and webhooks add items, so `whole` may hold more. Amounts have many spellings.
bool is_within(const Json& part, const Json& whole) {
  if (part.is_object())
    return std::ranges::all_of(part.members(),
                               [&](const auto& each) { return is_within(each.second, whole[each.first]); });
  if (part.is_array()) {
    const std::vector<Json> items = whole.items();
    return std::ranges::all_of(part.items(), [&](const Json& wanted) {
      return std::ranges::any_of(items, [&](const Json& each) { return is_within(wanted, each); });
    });
  }
  const auto amount = Quantity::parse(part.text());
  const bool is_default = whole.is_null() && (part.text() == "false" || part.text() == "0");
  return part.is_null() || is_default || part.text() == whole.text() ||
         (amount && amount == Quantity::parse(whole.text()));
}

struct Workload {
  std::string kind;
  Json object;
  PodSet set;
};

Result<std::vector<Manifest>> read_workloads(const Objects& objects, const Destination& to, bool only_one) {
  Surroundings around{to.cluster != nullptr ? to.cluster->kubevirt : KubeVirt()};
  std::vector<std::string> newer;
  std::set<std::string> kinds;
  std::vector<Workload> workloads;
  const auto named = [&](const Status& status, const std::string& kind, const Json& object) {
    return objects.size() > 1 ? status.within(printable(kind) + " " + in_quotes(object["metadata"]["name"].text()))
                              : status;
  };
  for (const auto& [kind, object] : objects) {
    if (!kind.empty()) kinds.insert(in_quotes(kind));
    if (!kind.empty()) HEADROOM_TRY(check_kind(kind, object["apiVersion"].view()));
    HEADROOM_TRY(add_surrounding(kind, object, to, around));
    std::vector<PodSet> sets;
    HEADROOM_TRY(named(pod_sets_of(kind, object).to(sets), kind, object));
    if (sets.empty()) HEADROOM_TRY(named(check_schema(kind, object, {}, newer), kind, object));
    if (describes_vm(kind)) sets.resize(1);
    for (const PodSet& set : sets) {
      if (!set.pod_template.is_null())
        HEADROOM_TRY(named(check_schema(kind, object, set.pod_template, newer), kind, object));
      workloads.push_back({kind, object, set});
    }
  }
  if (workloads.empty())
    return failure("it holds no Pod, no VM, and no workload with a pod template{}",
                   kinds.empty() ? "" : ", only the kind " + join_some({kinds.begin(), kinds.end()}, 5));
  if (only_one && workloads.size() > 1)
    return failure("it holds {} pods; give one, or ask `headroom plan` about them all", workloads.size());
  std::vector<Manifest> manifests;
  for (const auto& [kind, object, set] : workloads)
    HEADROOM_TRY(named(read_workload(kind, object, set, around, to).to(manifests.emplace_back()), kind, object));
  if (!newer.empty())
    manifests.front().caveats.push_back("fields that this release does not know: " + join_some(newer, 5));
  return manifests;
}

Result<Manifest> only_manifest(const Objects& objects, const Destination& to) {
  auto manifests = read_workloads(objects, to, true);
  if (!manifests) return manifests.error();
  return std::move(manifests->front());
}

}  // namespace

Status add_objects(std::string_view text, Objects& objects) {
  constexpr std::size_t kMostObjects = 50'000;
  return for_each_object(text, [&](const std::string& kind, const Json& object) {
    objects.emplace_back(kind, object);
    return objects.size() > kMostObjects ? failure("it holds more than the limit of {} objects", kMostObjects)
                                         : Status();
  });
}

Result<std::vector<Manifest>> read_manifests(const Objects& objects, const Destination& to) {
  return read_workloads(objects, to, false);
}

std::multimap<std::string, Json> templates_in(const Objects& objects) {
  std::multimap<std::string, Json> templates;
  for (const auto& [kind, object] : objects) {
    for (const PodSet& set : pod_sets_of(kind, object).value_or({}))
      templates.emplace(kind + "/" + object["metadata"]["name"].text(), set.pod_template);
  }
  return templates;
}

bool has_template(const Json& pod, const Json& pod_template) {
  return is_within(pod_template["spec"], pod["spec"]) &&
         is_within(pod_template["metadata"]["labels"], pod["metadata"]["labels"]) &&
         is_within(pod_template["metadata"]["annotations"], pod["metadata"]["annotations"]);
}

CustomResources custom_resources_in(const Objects& objects) {
  CustomResources found;
  for (const auto& [kind, object] : objects) {
    const std::string version = object["apiVersion"].text();
    const std::string_view group = split_once(version, '/').first;
    const bool known = !contains(group, ".") || group.ends_with(".k8s.io") || group.ends_with("kubevirt.io");
    if (known || !pod_sets_of(kind, object).value_or({}).empty()) continue;
    const std::string text = object.minified();
    const auto has_field = [&](const char* name) { return contains(text, fmt::format("\"{}\":", name)); };
    if (has_field("containers") || has_field("replicas") || has_field("requests")) {
      found.with_pods.push_back(printable(kind) + " " + in_quotes(object["metadata"]["name"].text()));
    } else {
      found.other_kinds.insert(printable(kind));
    }
  }
  return found;
}

Status apply_policies(const Objects& objects, const Destination& to, Cluster& cluster) {
  for (const auto& [kind, object] : objects) {
    const std::string name = object["metadata"]["name"].text();
    const std::string ns = space_of(object, to);
    if (kind == "ResourceQuota") {
      std::erase_if(cluster.quotas, [&](const Quota& each) { return each.name == ns + "/" + name; });
    } else if (kind == "LimitRange") {
      std::erase_if(cluster.namespaces[ns].limits, [&](const Limits& each) { return each.range == ns + "/" + name; });
    } else if (kind != "Namespace" && kind != "PriorityClass" && kind != "StorageClass") {
      continue;
    }
    JsonValue placed = JsonValue::parse(object.minified());
    if (!placed["metadata"].is_object()) return failure("a {} has no metadata", kind);
    placed["metadata"]["namespace"] = ns;
    // One class of a file says nothing of the cluster's others.
    const auto read = cluster.read;
    HEADROOM_TRY(add_to_cluster(kind, *Json::parse(json_text(placed)), cluster));
    cluster.read = read;
  }
  return {};
}

Result<Manifest> read_manifest(std::string_view text, const Destination& to) {
  Objects objects;
  if (const Status added = add_objects(text, objects); !added) return Error{added.error().message};
  return only_manifest(objects, to);
}

Result<Manifest> read_manifest(const std::string& kind, const Json& object, const Destination& to) {
  return only_manifest({{kind, object}}, to);
}

void bring_along(const Manifest& manifest, Cluster& cluster) {
  cluster.namespaces[manifest.pod.metadata().namespace_()].claims.insert(manifest.claims.begin(),
                                                                         manifest.claims.end());
  cluster.runtime_classes.insert(manifest.runtime_classes.begin(), manifest.runtime_classes.end());
}

}  // namespace headroom

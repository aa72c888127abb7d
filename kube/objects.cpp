#include "kube/objects.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/text.h"
#include "model/names.h"
#include "model/pod.h"
#include "model/requests.h"

namespace headroom {
namespace {

template <class Keep>
void keep_keys(StringMap& map, Keep keep) {
  for (auto entry = map.begin(); entry != map.end();) entry = keep(entry->first) ? std::next(entry) : map.erase(entry);
}

// Others can hold anything, a copy of the whole manifest included.
bool is_interpreted_annotation(std::string_view key) {
  return key == kMirrorAnnotation || key == kConfigHashAnnotation || key == kConfigSourceAnnotation ||
         key == kReportAnnotation || key == "kubevirt.io/domain" || key.starts_with(kWorkloadTargetPrefix) ||
         key.starts_with("cpu-shared.crio.io/");
}

Status check_resources(const v1::Resources& resources) {
  HEADROOM_TRY(check_quantities("resources.requests", resources.requests()));
  return check_quantities("resources.limits", resources.limits());
}

Status check_container(const PodContainer& container) {
  HEADROOM_TRY(check_resources(container.spec->resources()));
  if (container.status == nullptr) return {};
  HEADROOM_TRY(check_resources(container.status->resources()));
  return check_quantities("allocatedResources", container.status->allocated_resources());
}

// What the API server refuses in a new pod, as far as it bears on a fit.
Status check_new_pod(const v1::Pod& pod) {
  if (pod.spec().containers().empty()) return failure("the pod has no containers");
  std::set<std::string> names;
  for (const PodContainer& container : containers_of(pod)) {
    if (!names.insert(container.name()).second)
      return failure("two containers are named {}", in_quotes(container.name()));
    const ResourceList requests(container.spec->resources().requests());
    for (const auto& [resource, limit] : ResourceList(container.spec->resources().limits())) {
      if (requests[resource] <= limit) continue;
      return failure("container {}: its {} request is above its limit", in_quotes(container.name()),
                     printable(resource));
    }
  }
  return {};
}

Json pod_template_of(const std::string& kind, const Json& object) {
  if (kind == "Pod" || (kind.empty() && object["spec"]["containers"].is_array())) return object;
  for (const Json& holder : {object["spec"], object["spec"]["jobTemplate"]["spec"], object}) {
    if (holder["template"]["spec"]["containers"].is_array()) return holder["template"];
  }
  return {};
}

Status visit_objects(const Json& object, const std::string& implied_kind, const ObjectVisitor& visit) {
  const std::string kind = object["kind"].is_null() ? implied_kind : object["kind"].text();
  const bool is_list = kind.ends_with("List") || object["items"].is_array();
  if (!is_list && !object.is_array()) {
    return object.is_object() ? visit(kind, object) : failure("it holds something that is no Kubernetes object");
  }
  if (is_list && !object["items"].is_null() && !object["items"].is_array()) return failure("items: must be a list");
  const std::string item_kind = kind.ends_with("List") ? kind.substr(0, kind.size() - 4) : "";
  for (const Json& item : (is_list ? object["items"] : object).items())
    HEADROOM_TRY(visit_objects(item, item_kind, visit));
  return {};
}

}  // namespace

Status check_quantities(std::string_view field, const StringMap& quantities) {
  for (const auto& [resource, text] : quantities) {
    if (Quantity::parse(text) >= Quantity()) continue;
    return failure("{}.{}: {} is not a quantity such as 500m or 2Gi", field, printable(resource), in_quotes(text));
  }
  return {};
}

Status check_pod(const v1::Pod& pod) {
  constexpr int kMostContainers = 1000;
  if (pod.spec().containers_size() + pod.spec().init_containers_size() > kMostContainers) {
    return failure("it has more than the limit of {} containers", kMostContainers);
  }
  for (const PodContainer& container : containers_of(pod)) {
    if (Status status = check_container(container); !status)
      return status.within("container " + in_quotes(container.name()));
  }
  for (const v1::Volume& volume : pod.spec().volumes()) {
    const std::string& limit = volume.empty_dir().size_limit();
    if (!limit.empty() && !Quantity::parse(limit)) return failure("sizeLimit: {} is not a quantity", in_quotes(limit));
  }
  HEADROOM_TRY(check_resources(pod.spec().resources()));
  HEADROOM_TRY(check_resources(pod.status().resources()));
  HEADROOM_TRY(check_quantities("allocatedResources", pod.status().allocated_resources()));
  return check_quantities("overhead", pod.spec().overhead());
}

Status check_node(const v1::Node& node) {
  HEADROOM_TRY(check_quantities("status.capacity", node.status().capacity()));
  return check_quantities("status.allocatable", node.status().allocatable());
}

Result<v1::Pod> decode_pod(const Json& object) {
  v1::Pod pod;
  Status status = object.decode(pod);
  if (status) status = check_pod(pod);
  if (!status) return status.error().within("pod " + in_quotes(object["metadata"]["name"].text()));
  keep_keys(*pod.mutable_metadata()->mutable_annotations(), is_interpreted_annotation);
  apply_defaults(pod);
  return pod;
}

Result<v1::Node> decode_node(const Json& object) {
  v1::Node node;
  Status status = object.decode(node);
  if (status) status = check_node(node);
  if (!status) return status.error().within("node " + in_quotes(object["metadata"]["name"].text()));
  keep_keys(*node.mutable_metadata()->mutable_annotations(), is_interpreted_annotation);
  return node;
}

void keep_node_side(v1::Pod& pod) {
  keep_keys(*pod.mutable_metadata()->mutable_labels(), [](const std::string& key) { return key == "kubevirt.io"; });
  pod.mutable_metadata()->clear_owner_references();
  pod.mutable_metadata()->clear_resource_version();
  v1::PodSpec& spec = *pod.mutable_spec();
  spec.clear_tolerations();
  spec.clear_affinity();
  spec.clear_node_selector();
  auto& conditions = *pod.mutable_status()->mutable_conditions();
  conditions.erase(std::remove_if(conditions.begin(), conditions.end(),
                                  [](const v1::Condition& each) { return !each.type().starts_with("PodResize"); }),
                   conditions.end());
}

Status for_each_object(std::string_view text, const ObjectVisitor& visit) {
  const auto documents = Json::parse_documents(text);
  if (!documents) return documents.error();
  if (documents->empty()) return failure("it is empty");
  for (const Json& document : *documents) HEADROOM_TRY(visit_objects(document, "", visit));
  return {};
}

Result<v1::Pod> pod_from_manifest(std::string_view text) {
  std::vector<v1::Pod> pods;
  std::map<std::string, Json> overheads;  // by RuntimeClass
  bool has_vm = false;
  HEADROOM_TRY(for_each_object(text, [&](const std::string& kind, const Json& object) -> Status {
    has_vm = has_vm || kind.starts_with("VirtualMachine");
    if (kind == "RuntimeClass") overheads[object["metadata"]["name"].text()] = object["overhead"]["podFixed"];
    const Json found = pod_template_of(kind, object);
    if (found.is_null()) return {};
    auto pod = decode_pod(found);
    if (!pod) return pod.error();
    const Json metadata = object["metadata"];
    pod->mutable_metadata()->set_name(metadata[metadata["name"].is_null() ? "generateName" : "name"].text());
    pod->mutable_metadata()->set_namespace_(metadata["namespace"].text());
    pods.push_back(*std::move(pod));
    return {};
  }));
  if (pods.empty() && has_vm) return failure("it holds a KubeVirt VM: give its virt-launcher pod instead");
  if (pods.empty()) return failure("it holds no Pod, and no workload with a pod template");
  if (pods.size() > 1) return failure("it holds {} pods; give one", pods.size());
  v1::PodSpec& spec = *pods.front().mutable_spec();
  for (const auto& [resource, amount] : overheads[spec.runtime_class_name()].members())
    spec.mutable_overhead()->insert({resource, amount.text()});
  HEADROOM_TRY(check_quantities("overhead.podFixed", spec.overhead()));
  HEADROOM_TRY(check_new_pod(pods.front()));
  return pods.front();
}

}  // namespace headroom

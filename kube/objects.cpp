#include "kube/objects.h"

#include <algorithm>

#include "base/text.h"
#include "model/names.h"
#include "model/node.h"
#include "model/requests.h"
#include "model/version.h"

namespace headroom {
namespace {

template <class Keep>
void keep_keys(StringMap& map, Keep keep) {
  for (auto entry = map.begin(); entry != map.end();) entry = keep(entry->first) ? std::next(entry) : map.erase(entry);
}

// Others can hold anything, a copy of the whole manifest included.
bool is_interpreted_annotation(std::string_view key) {
  return key == kMirrorAnnotation || key == kConfigHashAnnotation || key == kConfigSourceAnnotation ||
         key == kWritesAnnotation || key == kNotModelledAnnotation || key == kLauncherOverheadAnnotation ||
         key == "kubevirt.io/domain" || key.starts_with(kWorkloadTargetPrefix) ||
         key.starts_with("cpu-shared.crio.io/");
}

void trim_metadata(v1::ObjectMeta& metadata) {
  keep_keys(*metadata.mutable_annotations(), is_interpreted_annotation);
  for (auto& [key, value] : *metadata.mutable_annotations()) {
    if (value.size() > 256) std::string(shorten(value, 256)).swap(value);
  }
}

void finish_container(v1::Container& container) {
  auto& mounts = *container.mutable_volume_mounts();
  if (std::ranges::all_of(mounts, [](const auto& each) { return each.bind_mount_options().empty(); }))
    mounts.DeleteSubrange(0, mounts.size());
  const StringMap& limits = container.resources().limits();
  if (!limits.empty()) container.mutable_resources()->mutable_requests()->insert(limits.begin(), limits.end());
}

Status finish_pod(v1::Pod& pod) {
  trim_metadata(*pod.mutable_metadata());
  // A message can quote a plugin or a container.
  if (pod.has_status()) {
    pod.mutable_status()->set_message(pod.status().reason() == "Evicted" ? shorten(pod.status().message(), 64) : "");
    for (v1::Condition& condition : *pod.mutable_status()->mutable_conditions()) condition.clear_message();
  }
  if (const auto parsed = Pod::view(pod); !parsed) return parsed.error();
  std::ranges::for_each(*pod.mutable_spec()->mutable_init_containers(), finish_container);
  std::ranges::for_each(*pod.mutable_spec()->mutable_containers(), finish_container);
  return {};
}

Status decode_pod_into(const Json& object, v1::Pod& pod, std::size_t most_values) {
  Status status = object.decode(pod, Json::UnknownKeys::kIgnore, most_values);
  if (status) status = finish_pod(pod);
  return status ? status : status.error().within("pod " + in_quotes(object["metadata"]["name"].text()));
}

void mark_unreadable(const Error& why, v1::Pod& pod) {
  v1::Pod brief;
  brief.mutable_metadata()->set_name(pod.metadata().name());
  brief.mutable_metadata()->set_namespace_(pod.metadata().namespace_());
  brief.mutable_metadata()->set_uid(pod.metadata().uid());
  (*brief.mutable_metadata()->mutable_annotations())[kUnreadableAnnotation] = why.message;
  brief.mutable_spec()->set_node_name(pod.spec().node_name());
  brief.mutable_status()->set_phase(pod.status().phase());
  pod = brief;
}

}  // namespace

Result<v1::Pod> decode_pod(const Json& object, std::size_t most_values) {
  v1::Pod pod;
  HEADROOM_TRY(decode_pod_into(object, pod, most_values));
  return pod;
}

void decode_listed_pod(const Json& object, v1::Pod& pod) {
  const Status decoded = decode_pod_into(object, pod, kMostObjectValues);
  if (decoded) return;
  pod.mutable_metadata()->set_name(object["metadata"]["name"].text());
  pod.mutable_metadata()->set_namespace_(object["metadata"]["namespace"].text());
  pod.mutable_metadata()->set_uid(object["metadata"]["uid"].text());
  pod.mutable_spec()->set_node_name(object["spec"]["nodeName"].text());
  pod.mutable_status()->set_phase(object["status"]["phase"].text());
  mark_unreadable(decoded.error(), pod);
}

void finish_listed_pod(v1::Pod& pod) {
  if (const Status finished = finish_pod(pod); !finished)
    mark_unreadable(finished.error().within("pod " + in_quotes(pod.metadata().name())), pod);
}

Result<v1::Node> decode_node(const Json& object) {
  v1::Node node;
  Status status = object.decode(node, Json::UnknownKeys::kIgnore, kMostObjectValues);
  keep_keys(*node.mutable_metadata()->mutable_annotations(),
            [](std::string_view key) { return key == kReportAnnotation || key == kK3sArgumentsAnnotation; });
  for (v1::Condition& condition : *node.mutable_status()->mutable_conditions())
    condition.set_message(is_adverse(condition) ? shorten(condition.message(), 300) : "");
  if (ResourceList amounts; status) status = amounts.read("status.capacity", node.status().capacity());
  if (ResourceList amounts; status) status = amounts.read("status.allocatable", node.status().allocatable());
  if (!status) return status.error().within("node " + in_quotes(object["metadata"]["name"].text()));
  return node;
}

Result<RuntimeClass> decode_runtime_class(const Json& object) {
  RuntimeClass runtime_class;
  HEADROOM_TRY(object.decode(runtime_class));
  HEADROOM_TRY(ResourceList().read("overhead.podFixed", runtime_class.overhead().pod_fixed()));
  return runtime_class;
}

Claim decode_claim(const Json& spec) {
  Claim claim{.volume = spec["volumeName"].text()};
  if (!spec["storageClassName"].is_null()) claim.storage_class = spec["storageClassName"].text();
  claim.for_one_pod = std::ranges::count(spec["accessModes"].items(), "ReadWriteOncePod", &Json::text) > 0;
  claim.for_one_node =
      spec["accessModes"].items().size() == 1 && spec["accessModes"].items()[0].text() == "ReadWriteOnce";
  claim.for_many_nodes = std::ranges::count(spec["accessModes"].items(), "ReadWriteMany", &Json::text) > 0;
  return claim;
}

Result<Vm> decode_vm(const Json& object) {
  Vm::Object vm;
  HEADROOM_TRY(object.decode(vm, Json::UnknownKeys::kIgnore, kMostObjectValues));
  return parse_vm(std::move(vm));
}

Result<Vm> parse_vm(Vm::Object object) {
  constexpr std::size_t kMostSidecars = 100;
  StringMap& annotations = *object.mutable_metadata()->mutable_annotations();
  const std::size_t sidecars = Json::parse(lookup(annotations, kHookSidecarsAnnotation)).value_or({}).size();
  if (sidecars > kMostSidecars) return failure("it has more than {} hook sidecars", kMostSidecars);
  keep_keys(annotations, [](std::string_view key) { return key == kEvenParityAnnotation || key == kWritesAnnotation; });
  auto vm = Vm::parse(std::move(object));
  if (vm) vm->hook_sidecars = sidecars;
  return vm;
}

void keep_node_side(v1::Pod& pod) {
  keep_keys(*pod.mutable_metadata()->mutable_labels(), [](const std::string& key) { return key == "kubevirt.io"; });
  for (v1::OwnerReference& owner : *pod.mutable_metadata()->mutable_owner_references()) {
    owner.clear_uid();
    owner.clear_api_version();
  }
  pod.mutable_metadata()->clear_resource_version();
  pod.mutable_metadata()->clear_generation();
  v1::PodSpec& spec = *pod.mutable_spec();
  spec.clear_tolerations();
  spec.clear_affinity();
  spec.clear_node_selector();
  spec.clear_topology_spread_constraints();
  spec.clear_scheduler_name();
  spec.clear_preemption_policy();
  pod.mutable_status()->clear_start_time();
  pod.mutable_metadata()->clear_finalizers();
  for (v1::Volume& volume : *spec.mutable_volumes()) {
    if (volume.has_persistent_volume_claim()) volume.mutable_persistent_volume_claim()->Clear();
  }
  const auto erase_if = [](auto& list, auto unwanted) {
    list.erase(std::remove_if(list.begin(), list.end(), unwanted), list.end());
  };
  erase_if(*pod.mutable_status()->mutable_conditions(),
           [](const v1::Condition& each) { return !each.type().starts_with("PodResize"); });
  for (v1::Container& container : *spec.mutable_containers()) {
    erase_if(*container.mutable_ports(),
             [&](const auto& each) { return each.host_port() == 0 && !spec.host_network(); });
  }
}

v1::Pod condense_pod(const Pod& pod) {
  constexpr int kMostResources = 32;
  v1::Pod brief;
  v1::ObjectMeta& metadata = *brief.mutable_metadata();
  metadata.set_name(pod.metadata().name());
  metadata.set_namespace_(pod.metadata().namespace_());
  metadata.set_uid(uid_on_node(*pod.object));
  metadata.set_deletion_timestamp(pod.metadata().deletion_timestamp());
  (*metadata.mutable_annotations())[kCondensedAnnotation] = "true";
  brief.mutable_spec()->set_priority(is_critical(*pod.object) ? std::numeric_limits<int>::max()
                                                              : priority_of(*pod.object));
  brief.mutable_status()->set_phase(pod.object->status().phase());
  StringMap& requests = *brief.mutable_spec()->add_containers()->mutable_resources()->mutable_requests();
  for (const auto& [resource, amount] : pod_requests(pod, kAssumedKubernetesMinor)) {
    if (amount.positive() && (!is_extended(resource) || requests.size() < kMostResources))
      requests[resource] = amount.str();
  }
  return brief;
}

}  // namespace headroom

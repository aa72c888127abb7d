#include "kube/vm_manifest.h"

#include "base/text.h"
#include "kube/objects.h"
#include "kube/schema.h"
#include "kubevirt/instance.h"
#include "model/fields.h"

namespace headroom {
namespace {

Status check_keys(const Json& holder, const FieldClasses& known, const std::string& path) {
  for (const auto& [key, value] : holder.members()) {
    if (!known.has(key)) return failure("{}.{}: unknown field", path, printable(shorten(key, 80)));
  }
  return {};
}

// Where in the object its VirtualMachine's spec is. Empty if it has none.
std::string machine_path(std::string_view kind) {
  return kind == "VirtualMachine" ? "spec" : kind == "VirtualMachinePool" ? "spec.virtualMachineTemplate.spec" : "";
}

// Likewise for its instance, which may be the object itself.
std::string instance_path(std::string_view kind) {
  if (kind == "VirtualMachineInstance") return "";
  return (machine_path(kind).empty() ? "spec" : machine_path(kind)) + ".template";
}

Json follow_path(Json holder, std::string_view path) {
  for (const std::string_view step : split(path, '.')) holder = step.empty() ? holder : holder[step];
  return holder;
}

Status check_vm_fields(const std::string& kind, const Json& object, const std::string& top) {
  HEADROOM_TRY(check_keys(
      virtual_machine_spec(kind, object),
      {.modelled = "dataVolumeTemplates instancetype preference runStrategy running template updateVolumesStrategy"},
      machine_path(kind)));
  if (const std::string path = instance_path(kind); !path.empty())
    HEADROOM_TRY(check_keys(follow_path(object, path), {.modelled = "metadata spec"}, path));
  const Json spec = follow_path(object, top);
  for (const FieldClasses& row : vm_fields()) {
    HEADROOM_TRY(
        check_keys(follow_path(spec, row.path), row, row.path.empty() ? top : fmt::format("{}.{}", top, row.path)));
  }
  for (const char* field : {"affinity", "nodeSelector", "tolerations", "topologySpreadConstraints"})
    HEADROOM_TRY(check_pod_field(field, spec[field], top + "." + field));
  return {};
}

Status check_instancetype(const Json& spec) {
  HEADROOM_TRY(check_keys(spec,
                          {.modelled = "annotations cpu gpus hostDevices ioThreads ioThreadsPolicy launchSecurity "
                                       "memory nodeSelector schedulerName"},
                          "spec"));
  HEADROOM_TRY(check_keys(
      spec["cpu"], {.modelled = "dedicatedCPUPlacement guest isolateEmulatorThread maxSockets model numa realtime"},
      "spec.cpu"));
  HEADROOM_TRY(check_keys(spec["memory"], {.modelled = "guest hugepages maxGuest overcommitPercent"}, "spec.memory"));
  return spec["cpu"]["guest"].is_null() || spec["memory"]["guest"].is_null()
             ? failure("it needs both spec.cpu.guest and spec.memory.guest")
             : Status();
}

// Null where the VM refers to none.
template <class Message>
Result<const Message*> find_referred(const char* what, const Json& reference, const std::string& ns,
                                     const std::map<std::string, Message>& known) {
  if (reference.is_null()) return static_cast<const Message*>(nullptr);
  const std::string name = reference["name"].text();
  if (name.empty()) return failure("the VM's {} is inferred from a volume: give the output of `virtctl expand`", what);
  const bool of_cluster = reference["kind"].text().empty() || contains(lower(reference["kind"].text()), "cluster");
  const auto found = known.find((of_cluster ? "" : ns) + "/" + name);
  if (found != known.end()) return &found->second;
  return absence(fmt::format("the VM's {} {} was not found: add it to the file, or give the output of `virtctl expand`",
                             what, in_quotes(name)));
}

}  // namespace

bool describes_vm(std::string_view kind) {
  return !machine_path(kind).empty() || kind == "VirtualMachineInstance" || kind == "VirtualMachineInstanceReplicaSet";
}

Json virtual_machine_spec(std::string_view kind, const Json& object) {
  return machine_path(kind).empty() ? Json() : follow_path(object, machine_path(kind));
}

Result<Vm> vm_from_manifest(const std::string& kind, const Json& object, const std::string& ns,
                            const KubeVirt& kubevirt) {
  const Json machine = virtual_machine_spec(kind, object);
  const std::string top = instance_path(kind).empty() ? "spec" : instance_path(kind) + ".spec";
  // What an API server has stored may have fields of a later release.
  if (object["metadata"]["uid"].is_null()) HEADROOM_TRY(check_vm_fields(kind, object, top));
  if (follow_path(object, top)["domain"].is_null() && machine["instancetype"].is_null())
    return failure("the VM has no {}.domain", top);
  Vm::Object instance;
  HEADROOM_TRY(
      follow_path(object, instance_path(kind)).decode(instance, Json::UnknownKeys::kIgnore, kMostObjectValues));
  instance.clear_status();
  instance.mutable_metadata()->set_name(object["metadata"]["name"].text());
  instance.mutable_metadata()->set_namespace_(ns);
  const std::string home(namespace_of(instance.metadata()));
  const auto instancetype = find_referred("instancetype", machine["instancetype"], home, kubevirt.instancetypes);
  const auto preference = find_referred("preference", machine["preference"], home, kubevirt.preferences);
  HEADROOM_TRY(instancetype);
  HEADROOM_TRY(preference);
  HEADROOM_TRY(expand_vm(*instancetype, *preference, instance));
  auto vm = parse_vm(std::move(instance));
  if (!vm) return vm;
  if (!vm->guest_memory.positive())
    return failure("the VM has no memory: set domain.memory.guest or domain.resources.requests.memory");
  return with_vm_defaults(*std::move(vm), kubevirt);
}

Status add_to_kubevirt(std::string_view kind, const Json& object, const std::string& ns, KubeVirt& kubevirt) {
  const std::string key = (contains(kind, "Cluster") ? "" : ns) + "/" + object["metadata"]["name"].text();
  if (kind.starts_with("VirtualMachine") && kind.ends_with("Instancetype")) {
    if (object["metadata"]["uid"].is_null()) HEADROOM_TRY(check_instancetype(object["spec"]).within(kind));
    return object["spec"].decode(kubevirt.instancetypes[key] = {});
  }
  if (kind.starts_with("VirtualMachine") && kind.ends_with("Preference"))
    return object["spec"].decode(kubevirt.preferences[key] = {});
  if (kind == "NetworkAttachmentDefinition")
    kubevirt.network_resources[key] = object["metadata"]["annotations"]["k8s.v1.cni.cncf.io/resourceName"].text();
  if (kind != "KubeVirt") return {};
  internal::v1::KubeVirt message;
  HEADROOM_TRY(object.decode(message));
  message.mutable_metadata();
  kubevirt.configure(std::move(message));
  return {};
}

}  // namespace headroom

#include "kube/vm_manifest.h"

#include "base/text.h"
#include "kube/objects.h"
#include "kube/schema.h"
#include "model/fields.h"

namespace headroom {
namespace {

Status check_keys(const Json& holder, const FieldClasses& known, const std::string& path) {
  for (const auto& [key, value] : holder.members()) {
    if (!known.has(key)) return failure("{}.{}: unknown field", path, printable(shorten(key, 80)));
  }
  return {};
}

Status check_vm_fields(const Json& object, bool templated) {
  if (templated) {
    HEADROOM_TRY(check_keys(
        object["spec"],
        {.modelled = "dataVolumeTemplates instancetype preference runStrategy running template updateVolumesStrategy"},
        "spec"));
    HEADROOM_TRY(check_keys(object["spec"]["template"], {.modelled = "metadata spec"}, "spec.template"));
  }
  const Json spec = templated ? object["spec"]["template"]["spec"] : object["spec"];
  const std::string top = templated ? "spec.template.spec" : "spec";
  for (const FieldClasses& row : vm_fields()) {
    Json holder = spec;
    for (const std::string_view step : split(row.path, '.')) holder = step.empty() ? holder : holder[step];
    HEADROOM_TRY(check_keys(holder, row, row.path.empty() ? top : fmt::format("{}.{}", top, row.path)));
  }
  for (const char* field : {"affinity", "nodeSelector", "tolerations", "topologySpreadConstraints"})
    HEADROOM_TRY(check_pod_field(field, spec[field], top + "." + field));
  return {};
}

}  // namespace

Result<Vm> vm_from_manifest(const std::string& kind, const Json& object) {
  const bool templated = kind == "VirtualMachine";
  if (!object["spec"]["instancetype"].is_null())
    return failure("the VM's size is in an instancetype: give the output of `virtctl expand`");
  const Json instance = templated ? object["spec"]["template"] : object;
  if (instance["spec"]["domain"].is_null())
    return failure("the VM has no {}spec.domain", templated ? "spec.template." : "");
  // What an API server has stored may have fields of a later release.
  if (object["metadata"]["uid"].is_null()) HEADROOM_TRY(check_vm_fields(object, templated));
  auto vm = decode_vm(instance);
  if (!vm) return vm;
  if (!vm->guest_memory.positive())
    return failure("the VM has no memory: set domain.memory.guest or domain.resources.requests.memory");
  vm->object.clear_status();
  vm->object.mutable_metadata()->set_name(object["metadata"]["name"].text());
  vm->object.mutable_metadata()->set_namespace_(object["metadata"]["namespace"].text());
  return vm;
}

}  // namespace headroom

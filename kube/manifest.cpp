#include "kube/manifest.h"

#include <map>
#include <set>

#include "base/text.h"
#include "base/units.h"
#include "kube/schema.h"
#include "kube/vm_manifest.h"
#include "kubevirt/launcher.h"
#include "model/names.h"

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
  return check_resource_names(pod.pod_level).within("spec.resources");
}

Json pod_template_of(const std::string& kind, const Json& object) {
  if (kind == "Pod" || (kind.empty() && !object["spec"]["containers"].is_null())) return object;
  for (const Json& holder : {object["spec"], object["spec"]["jobTemplate"]["spec"], object}) {
    if (!holder["template"]["spec"]["containers"].is_null()) return holder["template"];
  }
  return {};
}

Claim claim_to_come(const Json& spec) {
  Claim claim = decode_claim(spec);
  claim.stored = false;
  return claim;
}

std::vector<std::string> caveats_of(const Vm& vm, const KubeVirt& kubevirt) {
  std::vector<std::string> caveats{
      fmt::format("the launcher's exact memory overhead: {} is an estimate, by KubeVirt's formula",
                  format_bytes(launcher_overhead(vm, kubevirt).value())),
      "the CPU model and features that the VM needs of a node"};
  if (std::ranges::any_of(vm.spec().networks(), &Vm::Object::Network::has_multus))
    caveats.emplace_back("the devices of its Multus networks, which their NetworkAttachmentDefinitions name");
  return caveats;
}

Result<Manifest> read_objects(const std::function<Status(const ObjectVisitor&)>& objects) {
  constexpr std::size_t kMostValues = 30'000;
  std::optional<v1::Pod> found;
  int count = 0;
  Manifest manifest;
  std::vector<std::string> newer;
  std::set<std::string> kinds;
  std::optional<Vm> vm;
  internal::v1::KubeVirt settings;
  HEADROOM_TRY(objects([&](const std::string& kind, const Json& object) -> Status {
    if (!kind.empty()) kinds.insert(in_quotes(kind));
    if (kind == "KubeVirt") return object.decode(settings);
    const std::string name = object["metadata"]["name"].text();
    if (kind == "PersistentVolumeClaim") manifest.claims[name] = claim_to_come(object["spec"]);
    for (const Json& each : object["spec"]["dataVolumeTemplates"].items())
      manifest.claims[each["metadata"]["name"].text()] =
          claim_to_come(each["spec"][each["spec"]["pvc"].is_null() ? "storage" : "pvc"]);
    if (kind == "DataVolume") manifest.claims[name] = claim_to_come(object["spec"]["storage"]);
    if (kind == "VirtualMachine" || kind == "VirtualMachineInstance")
      return ++count > 1 ? Status() : vm_from_manifest(kind, object).to(vm.emplace());
    if (kind == "RuntimeClass") return decode_runtime_class(object).to(manifest.runtime_classes[name]);
    const Json pod_template = pod_template_of(kind, object);
    HEADROOM_TRY(check_schema(kind, object, pod_template, newer));
    if (pod_template.is_null() || ++count > 1) return {};
    HEADROOM_TRY(decode_pod(pod_template, kMostValues).to(found.emplace()));
    // Each replica gets a claim of its own, as from an ephemeral volume.
    for (const Json& each : object["spec"]["volumeClaimTemplates"].items()) {
      v1::Volume& volume = *found->mutable_spec()->add_volumes();
      volume.set_name(each["metadata"]["name"].text());
      HEADROOM_TRY(each.decode(*volume.mutable_ephemeral()->mutable_volume_claim_template()));
    }
    const Json metadata = object["metadata"];
    found->mutable_metadata()->set_name(metadata[metadata["name"].is_null() ? "generateName" : "name"].text());
    found->mutable_metadata()->set_namespace_(metadata["namespace"].text());
    return {};
  }));
  if (count == 0)
    return failure("it holds no Pod, no VM, and no workload with a pod template{}",
                   kinds.empty() ? "" : ", only the kind " + join_some({kinds.begin(), kinds.end()}, 5));
  if (count > 1) return failure("it holds {} pods; give one", count);
  const KubeVirt kubevirt(std::move(settings));
  if (vm) found = render_launcher(*vm, kubevirt);
  found->clear_status();
  if (const auto own = manifest.runtime_classes.find(found->spec().runtime_class_name());
      own != manifest.runtime_classes.end())
    apply_runtime_class(own->second, *found);
  HEADROOM_TRY(Pod::parse(*std::move(found)).to(manifest.pod));
  HEADROOM_TRY(check_new_pod(manifest.pod));
  if (vm) manifest.caveats = caveats_of(*vm, kubevirt);
  if (!newer.empty()) manifest.caveats.push_back("fields that this release does not know: " + join_some(newer, 5));
  return manifest;
}

}  // namespace

Result<Manifest> read_manifest(std::string_view text) {
  return read_objects([&](const ObjectVisitor& visit) { return for_each_object(text, visit); });
}

Result<Manifest> read_manifest(const std::string& kind, const Json& object) {
  return read_objects([&](const ObjectVisitor& visit) { return visit(kind, object); });
}

}  // namespace headroom

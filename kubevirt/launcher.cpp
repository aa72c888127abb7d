#include "kubevirt/launcher.h"

#include "kubevirt/containers.h"
#include "kubevirt/instance.h"
#include "kubevirt/releases.h"
#include "model/fields.h"
#include "model/names.h"
#include "model/selectors.h"

namespace headroom {
namespace {

constexpr std::string_view kModelKey = "cpu-model-migration.node.kubevirt.io/";
constexpr std::string_view kFeatureKey = "cpu-feature.node.kubevirt.io/";
constexpr std::string_view kVendorKey = "cpu-vendor.node.kubevirt.io/";

// Null in a pod that is no launcher's.
v1::Resources* compute_of(v1::Pod& pod) {
  auto& containers = *pod.mutable_spec()->mutable_containers();
  const auto named = std::ranges::find(containers, "compute", &v1::Container::name);
  return containers.empty() ? nullptr : (named == containers.end() ? containers[0] : *named).mutable_resources();
}

// In every one of the pod's alternatives.
void rule_out_nodes(v1::Pod& pod, const std::string& label) {
  auto& terms = *pod.mutable_spec()
                     ->mutable_affinity()
                     ->mutable_node_affinity()
                     ->mutable_required_during_scheduling_ignored_during_execution()
                     ->mutable_node_selector_terms();
  if (terms.empty()) terms.Add();
  for (v1::Affinity::NodeTerm& term : terms) {
    v1::Requirement& requirement = *term.add_match_expressions();
    requirement.set_key(label);
    requirement.set_operator_("DoesNotExist");
  }
}

bool has_host_model(const Vm& vm) {
  return vm.domain().cpu().model().empty() || vm.domain().cpu().model() == "host-model";
}

void copy_placement(const Vm& vm, const KubeVirt& kubevirt, v1::Pod& pod) {
  const Vm::Object::Spec& from = vm.spec();
  v1::PodSpec& spec = *pod.mutable_spec();
  for (const StringMap* wanted :
       {&kubevirt.settings().developer_configuration().node_selectors(), &from.node_selector()}) {
    for (const auto& [key, value] : *wanted) (*spec.mutable_node_selector())[key] = value;
  }
  for (const auto& [key, value] : vm.object.metadata().labels())
    (*pod.mutable_metadata()->mutable_labels())[key] = value;
  *spec.mutable_affinity() = from.affinity();
  *spec.mutable_tolerations() = from.tolerations();
  *spec.mutable_topology_spread_constraints() = from.topology_spread_constraints();
  if (!from.scheduler_name().empty()) spec.set_scheduler_name(from.scheduler_name());
  if (has_host_model(vm)) rule_out_nodes(pod, "node-labeller.kubevirt.io/obsolete-host-model");
  for (const Vm::Object::CpuFeature& each : vm.domain().cpu().features()) {
    if (each.policy() == "forbid") rule_out_nodes(pod, std::string(kFeatureKey) + each.name());
  }
}

void require_hyperv(const Vm& vm, StringMap& selector) {
  constexpr std::string_view kLabelled =
      "vpindex runtime reset synic synictimer frequencies reenlightenment tlbflush ipi";
  for (const auto& [name, option] : vm.domain().features().hyperv()) {
    if (!is_enabled(option)) continue;
    if (std::ranges::count(split_whitespace(kLabelled), name) > 0) selector["hyperv.node.kubevirt.io/" + name] = "true";
    if (name == "evmcs") selector[std::string(kVendorKey) + "Intel"] = "true";
  }
}

void require_node_features(const Vm& vm, const KubeVirt& kubevirt, StringMap& selector) {
  const Vm::Object::Cpu& cpu = vm.domain().cpu();
  selector.insert({{"kubevirt.io/schedulable", "true"}, {"kubernetes.io/arch", lower(vm.spec().architecture())}});
  if (cpu.dedicated_cpu_placement())
    selector[kubevirt.since(kubevirt_since::kCpuManagerLabelHasDomain) ? "kubevirt.io/cpumanager" : "cpumanager"] =
        "true";
  if (!has_host_model(vm) && cpu.model() != "host-passthrough")
    selector["cpu-model.node.kubevirt.io/" + cpu.model()] = "true";
  for (const Vm::Object::CpuFeature& each : cpu.features()) {
    if (each.policy().empty() || each.policy() == "require") selector[std::string(kFeatureKey) + each.name()] = "true";
  }
  const std::string& running_as = vm.object.status().machine().type();
  if (kubevirt.since(kubevirt_since::kMachineTypeLabel))
    selector["machine-type.node.kubevirt.io/" + (running_as.empty() ? vm.domain().machine().type() : running_as)] =
        "true";
  if (kubevirt.has_gate("HypervStrictCheck")) require_hyperv(vm, selector);
  const auto require_if = [&](bool needed, const std::string& name) {
    if (needed) selector["kubevirt.io/" + name] = kubevirt.since(kubevirt_since::kFeatureLabelsAreTrue) ? "true" : "";
  };
  const Vm::Object::LaunchSecurity& security = vm.domain().launch_security();
  require_if(cpu.has_realtime(), "realtime");
  require_if(security.has_sev() || security.has_snp(), "sev");
  require_if(security.sev().policy().encrypted_state(), "sev-es");
  require_if(security.has_snp(), "sev-snp");
  require_if(security.has_tdx(), "tdx");
  require_if(vm.domain().has_launch_security() && vm.spec().architecture() == "s390x", "s390-pv");
}

void add_volumes(const Vm& vm, v1::PodSpec& spec) {
  v1::Volume& disks = *spec.add_volumes();
  disks.set_name("ephemeral-disks");
  disks.mutable_empty_dir();
  for (const Vm::Object::Volume& volume : vm.spec().volumes()) {
    const std::string& claim =
        volume.has_data_volume() ? volume.data_volume().name() : volume.persistent_volume_claim().claim_name();
    if (claim.empty()) continue;
    v1::Volume& mounted = *spec.add_volumes();
    mounted.set_name(volume.name());
    mounted.mutable_persistent_volume_claim()->set_claim_name(claim);
  }
}

std::vector<std::string> settings_not_modelled(const Vm& vm, const KubeVirt& kubevirt) {
  std::vector<std::string> fields = fields_not_modelled(vm.spec(), vm_fields());
  if (kubevirt.has_gate("CrossArchitectureVirtualization")) fields.emplace_back("CrossArchitectureVirtualization");
  for (const Vm::Object::Named& each : kubevirt.settings().hypervisors()) {
    if (each.name() != "kvm") fields.push_back("the hypervisor " + each.name());
  }
  return fields;
}

// Whether there was any.
bool require_labels(StringMap& selector, const StringMap& labels, std::string_view prefix, std::string_view as) {
  bool any = false;
  for (const auto& [key, value] : labels) {
    if (!key.starts_with(prefix)) continue;
    selector[std::string(as) + key.substr(prefix.size())] = value;
    any = true;
  }
  return any;
}

// What webhooks added to the source, they will add again: sidecars, and the devices of networks.
void add_injected(const v1::Pod& source, v1::Pod& pod) {
  v1::Resources& compute = *pod.mutable_spec()->mutable_containers(0)->mutable_resources();
  for (const v1::Container& each : source.spec().init_containers()) {
    if (!is_kubevirts_container(each.name())) *pod.mutable_spec()->add_init_containers() = each;
  }
  for (const v1::Container& each : source.spec().containers()) {
    if (!is_kubevirts_container(each.name())) *pod.mutable_spec()->add_containers() = each;
    if (each.name() != "compute") continue;
    for (const auto& entry : each.resources().limits()) {
      if (!is_extended(entry.first) || entry.first.starts_with("devices.kubevirt.io/")) continue;
      compute.mutable_requests()->insert(entry);
      compute.mutable_limits()->insert(entry);
    }
  }
}

v1::Pod copy_of_source(const Vm& vm, const v1::Pod& source, const KubeVirt& kubevirt) {
  v1::Pod pod = source;
  pod.clear_status();
  if (!vm.spec().has_domain()) return pod;
  for (const auto& [key, value] : source.spec().node_selector()) {
    const bool kubevirts_own = contains(key, "kubevirt.io/") || key == "cpumanager" || key == "kubernetes.io/arch";
    if (!kubevirts_own || key.starts_with(kModelKey) || key.starts_with(kVendorKey) ||
        (key.starts_with(kFeatureKey) && has_host_model(vm)))
      pod.mutable_spec()->mutable_node_selector()->erase(key);
  }
  copy_placement(vm, kubevirt, pod);
  return pod;
}

}  // namespace

v1::Pod render_launcher(const Vm& vm, const KubeVirt& kubevirt) {
  v1::Pod pod;
  pod.mutable_metadata()->set_name(vm.object.metadata().name());
  pod.mutable_metadata()->set_namespace_(vm.object.metadata().namespace_());
  (*pod.mutable_metadata()->mutable_labels())["kubevirt.io"] = "virt-launcher";
  const StringMap& notes = vm.object.metadata().annotations();
  if (has_key(notes, kWritesAnnotation) || vm.empty_disks.positive()) {
    (*pod.mutable_metadata()->mutable_annotations())[kWritesAnnotation] =
        has_key(notes, kWritesAnnotation) ? notes.at(kWritesAnnotation) : vm.empty_disks.str();
  }
  if (const auto fields = settings_not_modelled(vm, kubevirt); !fields.empty())
    (*pod.mutable_metadata()->mutable_annotations())[kNotModelledAnnotation] = join(fields);
  v1::PodSpec& spec = *pod.mutable_spec();
  spec.set_priority_class_name(vm.spec().priority_class_name());
  spec.set_runtime_class_name(kubevirt.settings().default_runtime_class());
  *spec.mutable_resource_claims() = vm.spec().resource_claims();
  copy_placement(vm, kubevirt, pod);
  require_node_features(vm, kubevirt, *spec.mutable_node_selector());
  add_containers(vm, kubevirt, spec);
  add_volumes(vm, spec);
  return pod;
}

ResourceList injected_requests(const Vm& vm, const KubeVirt& kubevirt) {
  ResourceList requests;
  if (!kubevirt.has_gate("ExternalNetResourceInjection", kubevirt.since(kubevirt_since::kBetaGatesOn))) return requests;
  for (const std::string& name : network_devices_of(vm, kubevirt))
    requests.set(name, requests[name] + Quantity::from_value(1));
  return requests;
}

std::optional<std::string> release_caveat(const Vm& vm, const KubeVirt& kubevirt) {
  if (!kubevirt.object.has_metadata())
    return "KubeVirt's release and settings: no KubeVirt object was read, so the defaults of 1.9 are assumed";
  if (!kubevirt.version) return "KubeVirt's release: its object does not say, so 1.9 is assumed";
  const auto [major, minor, patch] = *kubevirt.version;
  // IO threads and overcommitted memory had rules of their own, for one or two patch releases.
  const bool odd =
      (!kubevirt.since(kubevirt_since::kIoThreadsCounted) && threads_of(vm) > vm.vcpus) ||
      (kubevirt.version == Version{1, 6, 2} && kubevirt.settings().developer_configuration().memory_overcommit() > 100);
  if (!odd && kubevirt.since(kubevirt_since::kOldestKnown) && !kubevirt.since(kubevirt_since::kFirstUnknown))
    return std::nullopt;
  return fmt::format("the launcher's exact size, which is an estimate for KubeVirt {}.{}.{}", major, minor, patch);
}

std::vector<std::string> launcher_caveats(const Vm& vm, const KubeVirt& kubevirt) {
  std::vector<std::string> caveats;
  if (const auto caveat = release_caveat(vm, kubevirt)) caveats.push_back(*caveat);
  for (const Vm::Object::Interface& each : vm.domain().devices().interfaces()) {
    if (each.has_binding() && !kubevirt.settings().network().binding().contains(each.binding().name()))
      caveats.push_back("what the binding plugin " + each.binding().name() + " adds: KubeVirt's settings lack it");
  }
  for (const std::string& network : networks_of(vm)) {
    if (!kubevirt.network_resources.contains(network))
      caveats.push_back("the device of the network " + network + ": its NetworkAttachmentDefinition was not read");
  }
  return caveats;
}

bool is_stored_whole(const Vm& vm) {
  return !vm.domain().machine().type().empty() && !vm.spec().architecture().empty() && vm.guest_memory.positive();
}

v1::Pod render_successor(const Vm& vm, const v1::Pod& source, const KubeVirt& kubevirt) {
  if (!is_stored_whole(vm)) return copy_of_source(vm, source, kubevirt);
  v1::Pod pod = render_launcher(vm, kubevirt);
  const v1::ObjectMeta own = std::exchange(*pod.mutable_metadata(), source.metadata());
  pod.mutable_metadata()->MergeFrom(own);
  pod.mutable_metadata()->set_name(source.metadata().name());
  if (source.spec().has_priority()) pod.mutable_spec()->set_priority(source.spec().priority());
  if (source.spec().runtime_class_name() == pod.spec().runtime_class_name())
    *pod.mutable_spec()->mutable_overhead() = source.spec().overhead();
  constexpr std::string_view kTscKey = "scheduling.node.kubevirt.io/";
  require_labels(*pod.mutable_spec()->mutable_node_selector(), source.spec().node_selector(), kTscKey, kTscKey);
  add_injected(source, pod);
  return pod;
}

void confine_to_like_cpus(v1::Pod& target, const Vm& vm, const v1::Pod& source, const v1::Node& from,
                          const KubeVirt& kubevirt) {
  StringMap& selector = *target.mutable_spec()->mutable_node_selector();
  const StringMap& before = source.spec().node_selector();
  const StringMap& labels = from.metadata().labels();
  // A guest that has migrated before keeps the CPU of the node where it started.
  const bool has_model = require_labels(selector, before, kModelKey, kModelKey);
  const bool has_features = require_labels(selector, before, kFeatureKey, kFeatureKey);
  require_labels(selector, before, kVendorKey, kVendorKey);
  if (has_host_model(vm) && !has_model && !has_features) {
    require_labels(selector, labels, "host-model-cpu.node.kubevirt.io/", kModelKey);
    require_labels(selector, labels, "host-model-required-features.node.kubevirt.io/", kFeatureKey);
  }
  const bool by_vendor = kubevirt.since(kubevirt_since::kVendorLabel) && kubevirt.version != Version{1, 7, 0};
  if (by_vendor && std::none_of(selector.begin(), selector.end(),
                                [](const auto& each) { return each.first.starts_with(kVendorKey); }))
    require_labels(selector, labels, kVendorKey, kVendorKey);
}

void set_automatic_limits(v1::Pod& launcher, const Vm& vm, const KubeVirt& kubevirt, const Cluster& cluster) {
  const std::string_view ns = namespace_of(launcher.metadata());
  const StringMap& labels = cluster.ns(ns).labels;
  const auto quota_demands = [&](const char* key) {
    return (kubevirt.since(kubevirt_since::kAutomaticLimits) || kubevirt.has_gate("AutoResourceLimitsGate")) &&
           std::ranges::any_of(cluster.quotas, [&](const Quota& quota) {
             return !quota.cluster_wide && quota.namespaces.contains(ns) && quota.hard.has(key);
           });
  };
  v1::Resources* compute = compute_of(launcher);
  if (compute == nullptr) return;
  const auto request = [&](std::string_view resource) {
    return Quantity::parse(lookup(compute->requests(), resource)).value_or(Quantity());
  };
  if (quota_demands("limits.cpu") || (kubevirt.settings().has_auto_cpu_limit_selector() &&
                                      selects(kubevirt.settings().auto_cpu_limit_selector(), labels)))
    compute->mutable_limits()->insert({"cpu", std::max(Quantity::from_value(threads_of(vm)), request(kCpu)).str()});
  if (!quota_demands("limits.memory")) return;
  const double ratio = parse_double(lookup(labels, "alpha.kubevirt.io/auto-memory-limits-ratio")).value_or(0);
  const double bytes = std::min(static_cast<double>(request(kMemory).value()) * (ratio >= 1 ? ratio : 2), 4e18);
  compute->mutable_limits()->insert({"memory", Quantity::from_value(static_cast<std::int64_t>(bytes), true).str()});
}

v1::Pod render_attachment(const v1::Pod& launcher, const KubeVirt& kubevirt) {
  v1::Pod pod;
  pod.mutable_metadata()->set_namespace_(launcher.metadata().namespace_());
  add_attachment_container(kubevirt, *pod.mutable_spec());
  return pod;
}

bool has_persistent_state(const Vm& vm) {
  const Vm::Object::Option& tpm = vm.domain().devices().tpm();
  return (tpm.persistent() && is_enabled(tpm)) || vm.domain().firmware().bootloader().efi().persistent();
}

}  // namespace headroom

#include "kubevirt/launcher.h"

#include <cmath>

#include "base/units.h"
#include "model/fields.h"
#include "model/names.h"
#include "model/pod.h"

namespace headroom {
namespace {

using VmSpec = Vm::Object::Spec;

constexpr std::string_view kModelKey = "cpu-model-migration.node.kubevirt.io/";
constexpr std::string_view kFeatureKey = "cpu-feature.node.kubevirt.io/";
constexpr std::string_view kVendorKey = "cpu-vendor.node.kubevirt.io/";

Quantity binary_bytes(double bytes) {
  return Quantity::from_value(static_cast<std::int64_t>(std::ceil(std::min(bytes, 4e18))), true);
}

bool is_dedicated(const Vm& vm) { return vm.domain().cpu().dedicated_cpu_placement(); }

bool wants_guaranteed(const Vm& vm) {
  return is_dedicated(vm) || std::ranges::all_of(std::array{kCpu, kMemory}, [&](std::string_view resource) {
           return vm.limits[resource].positive() && vm.limits[resource] == vm.requests[resource];
         });
}

std::int64_t threads_of(const Vm& vm) { return vm.vcpus + vm.domain().io_threads().supplemental_pool_thread_count(); }

Quantity cpu_request_of(const Vm& vm, const KubeVirt& kubevirt) {
  std::int64_t cpus = threads_of(vm);
  if (!is_dedicated(vm)) {
    const int ratio = kubevirt.settings().developer_configuration().cpu_allocation_ratio();
    return vm.requests.has(kCpu) ? vm.requests[kCpu] : Quantity::from_millis(cpus * 1000 / (ratio > 0 ? ratio : 10));
  }
  // KubeVirt copies its own annotation to a VM as that starts.
  const bool even =
      has_key(vm.object.metadata().annotations(), kEvenParityAnnotation) ||
      (!vm.object.has_status() && has_key(kubevirt.object.metadata().annotations(), kEvenParityAnnotation));
  if (vm.domain().cpu().isolate_emulator_thread()) cpus += cpus % 2 == 0 && even ? 2 : 1;
  return Quantity::from_value(cpus);
}

// Empty for ordinary memory.
std::string pages_of(const Vm& vm) {
  return vm.domain().memory().has_hugepages() ? "hugepages-" + vm.domain().memory().hugepages().page_size() : "";
}

Quantity guest_request_of(const Vm& vm) {
  const Quantity request = vm.requests.has(kMemory) ? vm.requests[kMemory] : vm.guest_memory;
  return pages_of(vm).empty() ? request : std::min(request, vm.guest_memory);
}

Resources compute_amounts(const Vm& vm, const KubeVirt& kubevirt) {
  Resources amounts{vm.requests, vm.limits};
  const auto exactly = [&](std::string_view resource, Quantity amount) {
    amounts.requests.set(resource, amount);
    amounts.limits.set(resource, amount);
  };
  const Quantity overhead = launcher_overhead(vm, kubevirt);
  const Quantity paged = pages_of(vm).empty() ? Quantity() : guest_request_of(vm);
  if (paged.positive()) exactly(pages_of(vm), paged);
  const Quantity plain = (vm.requests.has(kMemory) ? vm.requests[kMemory] : vm.guest_memory) - paged;
  amounts.requests.set(kMemory, vm.domain().resources().overcommit_guest_overhead() ? plain : plain + overhead);
  if (vm.limits.has(kMemory)) amounts.limits.set(kMemory, vm.limits[kMemory] - paged + overhead);
  amounts.requests.set(kCpu, cpu_request_of(vm, kubevirt));
  if (is_dedicated(vm)) {
    exactly(kCpu, amounts.requests[kCpu]);
    exactly(kMemory, amounts.requests[kMemory]);
  }
  const Quantity own_files = Quantity::from_value(50'000'000);
  amounts.requests.set(kEphemeralStorage, vm.requests[kEphemeralStorage] + own_files);
  if (vm.limits.has(kEphemeralStorage)) amounts.limits.set(kEphemeralStorage, vm.limits[kEphemeralStorage] + own_files);
  exactly("devices.kubevirt.io/kvm", Quantity::from_value(1));
  for (const auto* devices : {&vm.domain().devices().gpus(), &vm.domain().devices().host_devices()}) {
    for (const auto& each : *devices) {
      if (!each.device_name().empty())
        exactly(each.device_name(), amounts.requests[each.device_name()] + Quantity::from_value(1));
    }
  }
  return amounts;
}

struct Size {
  const char* cpu;
  const char* memory;
};

void add_helper(v1::Pod& pod, const std::string& name, Size requests, Size limits) {
  v1::Container& container = *pod.mutable_spec()->add_containers();
  container.set_name(name);
  v1::Resources& resources = *container.mutable_resources();
  resources.mutable_requests()->insert({{"cpu", requests.cpu}, {"memory", requests.memory}});
  resources.mutable_limits()->insert({{"cpu", limits.cpu}, {"memory", limits.memory}});
}

// Null in a pod that is no launcher's.
v1::Resources* compute_of(v1::Pod& pod) {
  auto& containers = *pod.mutable_spec()->mutable_containers();
  const auto named = std::ranges::find(containers, "compute", &v1::Container::name);
  return containers.empty() ? nullptr : (named == containers.end() ? containers[0] : *named).mutable_resources();
}

// In every one of the pod's alternatives.
void rule_out_nodes(v1::Pod& pod, const char* label, const char* value) {
  auto& terms = *pod.mutable_spec()
                     ->mutable_affinity()
                     ->mutable_node_affinity()
                     ->mutable_required_during_scheduling_ignored_during_execution()
                     ->mutable_node_selector_terms();
  if (terms.empty()) terms.Add();
  for (v1::Affinity::NodeTerm& term : terms) {
    v1::Requirement& requirement = *term.add_match_expressions();
    requirement.set_key(label);
    requirement.set_operator_("NotIn");
    requirement.add_values(value);
  }
}

bool has_host_model(const Vm& vm, const KubeVirt& kubevirt) {
  const std::string& model =
      vm.domain().cpu().model().empty() ? kubevirt.settings().cpu_model() : vm.domain().cpu().model();
  return model.empty() || model == "host-model";
}

void copy_placement(const Vm& vm, const KubeVirt& kubevirt, v1::Pod& pod) {
  const VmSpec& from = vm.spec();
  v1::PodSpec& spec = *pod.mutable_spec();
  for (const StringMap* wanted :
       {&from.node_selector(), &kubevirt.settings().developer_configuration().node_selectors()}) {
    for (const auto& [key, value] : *wanted) (*spec.mutable_node_selector())[key] = value;
  }
  for (const auto& [key, value] : vm.object.metadata().labels())
    (*pod.mutable_metadata()->mutable_labels())[key] = value;
  *spec.mutable_affinity() = from.affinity();
  *spec.mutable_tolerations() = from.tolerations();
  *spec.mutable_topology_spread_constraints() = from.topology_spread_constraints();
  if (!from.scheduler_name().empty()) spec.set_scheduler_name(from.scheduler_name());
  if (has_host_model(vm, kubevirt)) rule_out_nodes(pod, "node-labeller.kubevirt.io/obsolete-host-model", "true");
}

// Sockets and memory can be added to a VM that runs.
void grow_with_vm(const Vm& vm, const KubeVirt& kubevirt, v1::Resources& compute) {
  const auto held = [&](const StringMap& amounts, std::string_view resource) {
    return Quantity::parse(lookup(amounts, resource)).value_or(Quantity());
  };
  const auto raise = [&](std::string_view resource, Quantity wanted) {
    const Quantity request = held(compute.requests(), resource);
    if (wanted <= request) return;
    const std::string key(resource);
    (*compute.mutable_requests())[key] = wanted.str();
    if (has_key(compute.limits(), key))
      (*compute.mutable_limits())[key] = std::max(held(compute.limits(), key), wanted).str();
  };
  raise(kCpu, cpu_request_of(vm, kubevirt));
  const std::string memory = pages_of(vm).empty() ? std::string(kMemory) : pages_of(vm);
  const Quantity request = held(compute.requests(), memory);
  if (guest_request_of(vm) > request || (vm.plugged_memory.positive() && vm.guest_memory > vm.plugged_memory))
    raise(memory, compute_amounts(vm, kubevirt).requests[memory]);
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

}  // namespace

Quantity launcher_overhead(const Vm& vm, const KubeVirt& kubevirt) {
  const Vm::Object::Devices& devices = vm.domain().devices();
  constexpr int kProcesses = 220;  // the launcher, its monitor, libvirt's daemons and QEMU
  std::int64_t mebibytes = kProcesses + 8 * vm.vcpus + 8;
  if (!devices.has_autoattach_graphics_device() || devices.autoattach_graphics_device()) mebibytes += 32;
  if (!devices.gpus().empty() || !devices.host_devices().empty() ||
      std::ranges::any_of(devices.interfaces(), &Vm::Object::Interface::has_sriov))
    mebibytes += 1024;
  if (devices.has_tpm()) mebibytes += 53;
  if (vm.domain().launch_security().has_sev()) mebibytes += 256;
  if (vm.spec().architecture() == "arm64") mebibytes += 128;
  if (wants_guaranteed(vm)) mebibytes += 100;
  if (const int probes =
          (vm.spec().liveness_probe().has_exec() ? 1 : 0) + (vm.spec().readiness_probe().has_exec() ? 1 : 0))
    mebibytes += 100 + 10 * probes;
  const std::int64_t page_tables = guest_request_of(vm).value() / 512;
  const double ratio = parse_double(kubevirt.settings().additional_guest_memory_overhead_ratio()).value_or(1);
  return binary_bytes(static_cast<double>(mebibytes * kMiB + page_tables) * std::max(ratio, 1.0));
}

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
  v1::PodSpec& spec = *pod.mutable_spec();
  spec.set_priority_class_name(vm.spec().priority_class_name());
  copy_placement(vm, kubevirt, pod);
  *spec.mutable_resource_claims() = vm.spec().resource_claims();
  if (!vm.spec().architecture().empty())
    (*spec.mutable_node_selector())["kubernetes.io/arch"] = vm.spec().architecture();
  if (const auto fields = fields_not_modelled(vm.spec(), vm_fields()); !fields.empty())
    (*pod.mutable_metadata()->mutable_annotations())[kNotModelledAnnotation] = join(fields);
  // A node that KubeVirt has not labelled yet is not held against the VM.
  rule_out_nodes(pod, "kubevirt.io/schedulable", "false");
  if (is_dedicated(vm)) rule_out_nodes(pod, "cpumanager", "false");

  const Resources amounts = compute_amounts(vm, kubevirt);
  v1::Container& compute = *spec.add_containers();
  compute.set_name("compute");
  amounts.requests.write(*compute.mutable_resources()->mutable_requests());
  amounts.limits.write(*compute.mutable_resources()->mutable_limits());
  const Vm::Object::Devices& devices = vm.domain().devices();
  const bool pinned = wants_guaranteed(vm);
  if ((!devices.has_autoattach_serial_console() || devices.autoattach_serial_console()) &&
      (!devices.has_log_serial_console() || devices.log_serial_console()))
    add_helper(pod, "guest-console-log", pinned ? Size{"15m", "60M"} : Size{"5m", "35M"}, {"15m", "60M"});
  v1::Volume& disks = *spec.add_volumes();
  disks.set_name("ephemeral-disks");
  disks.mutable_empty_dir();
  for (const Vm::Object::Volume& volume : vm.spec().volumes()) {
    if (volume.has_container_disk())
      add_helper(pod, "volume" + volume.name(), pinned ? Size{"10m", "40M"} : Size{"1m", "1M"}, {"10m", "40M"});
    const std::string& claim =
        volume.has_data_volume() ? volume.data_volume().name() : volume.persistent_volume_claim().claim_name();
    if (claim.empty()) continue;
    v1::Volume& mounted = *spec.add_volumes();
    mounted.set_name(volume.name());
    mounted.mutable_persistent_volume_claim()->set_claim_name(claim);
  }
  return pod;
}

v1::Pod render_successor(const Vm& vm, const v1::Pod& source, const KubeVirt& kubevirt) {
  v1::Pod pod = source;
  pod.clear_status();
  if (vm.spec().has_domain()) {
    StringMap& selector = *pod.mutable_spec()->mutable_node_selector();
    for (const auto& [key, value] : source.spec().node_selector()) {
      const bool kubevirts_own = contains(key, "kubevirt.io/") || key == "cpumanager" || key == "kubernetes.io/arch";
      if (!kubevirts_own || key.starts_with(kModelKey) || key.starts_with(kVendorKey) ||
          (key.starts_with(kFeatureKey) && has_host_model(vm, kubevirt)))
        selector.erase(key);
    }
    copy_placement(vm, kubevirt, pod);
    if (v1::Resources* compute = compute_of(pod)) grow_with_vm(vm, kubevirt, *compute);
  }
  rule_out_nodes(pod, "kubevirt.io/schedulable", "false");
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
  if (has_host_model(vm, kubevirt) && !has_model && !has_features) {
    require_labels(selector, labels, "host-model-cpu.node.kubevirt.io/", kModelKey);
    require_labels(selector, labels, "host-model-required-features.node.kubevirt.io/", kFeatureKey);
  }
  const bool by_vendor = kubevirt.since({1, 6, 4}) && kubevirt.version != Version{1, 7, 0};
  if (by_vendor && std::none_of(selector.begin(), selector.end(),
                                [](const auto& each) { return each.first.starts_with(kVendorKey); }))
    require_labels(selector, labels, kVendorKey, kVendorKey);
}

void set_automatic_limit(v1::Pod& launcher, const Vm& vm, std::string_view resource,
                         const StringMap& namespace_labels) {
  v1::Resources* compute = compute_of(launcher);
  if (compute == nullptr || has_key(compute->limits(), resource)) return;
  const double ratio = parse_double(lookup(namespace_labels, "alpha.kubevirt.io/auto-memory-limits-ratio")).value_or(0);
  const Quantity request = Quantity::parse(lookup(compute->requests(), resource)).value_or(Quantity());
  const Quantity limit = resource == kCpu
                             ? std::max(Quantity::from_value(threads_of(vm)), request)
                             : binary_bytes(static_cast<double>(request.value()) * (ratio >= 1 ? ratio : 2));
  (*compute->mutable_limits())[std::string(resource)] = limit.str();
}

v1::Pod render_attachment(const v1::Pod& launcher) {
  v1::Pod pod;
  pod.mutable_metadata()->set_namespace_(launcher.metadata().namespace_());
  add_helper(pod, "hotplug-disk", {"10m", "2M"}, {"100m", "80M"});
  return pod;
}

}  // namespace headroom
